/** Converts between PostgreSQL's text forms and Millrace's, which {@code docs/values.md} describes. */
@NullMarked
package io.millrace.source.postgres.value;

import org.jspecify.annotations.NullMarked;
