/** The packaged jar between real servers, as a user sees it. Tests are named after what has gone wrong in the field. */
@NullMarked
package io.millrace.acceptance;

import org.jspecify.annotations.NullMarked;
