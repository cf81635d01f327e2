/** Reads rows from tables, for copies and by key, and checks what has happened to a table since its copy. */
@NullMarked
package io.millrace.source.postgres.snapshot;

import org.jspecify.annotations.NullMarked;
