/** From a table's columns to what an entity writes. No I/O. */
@NullMarked
package io.millrace.transform;

import org.jspecify.annotations.NullMarked;
