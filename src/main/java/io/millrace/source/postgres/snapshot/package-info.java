/** Reading rows from tables: copies, single rows, and what has happened to a table since its copy. */
@NullMarked
package io.millrace.source.postgres.snapshot;

import org.jspecify.annotations.NullMarked;
