/** The set-up wizard, and the same screens for a pipeline that exists. */
@NullMarked
package io.millrace.ui.setup;

import org.jspecify.annotations.NullMarked;
