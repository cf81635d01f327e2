/** The seam behind which each kind of database lives, in a folder of its own. */
@NullMarked
package io.millrace.source;

import org.jspecify.annotations.NullMarked;
