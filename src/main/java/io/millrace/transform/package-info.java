/**
 * Turns a table's rows into what an entity writes: its columns, its filter and its computed values. Nothing here does
 * I/O on a row.
 */
@NullMarked
package io.millrace.transform;

import org.jspecify.annotations.NullMarked;
