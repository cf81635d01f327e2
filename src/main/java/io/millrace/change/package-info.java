/** The vocabulary that every other package speaks. Plain Java, with no I/O. */
@NullMarked
package io.millrace.change;

import org.jspecify.annotations.NullMarked;
