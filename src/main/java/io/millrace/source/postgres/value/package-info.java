/** Between PostgreSQL's text forms and Millrace's ({@code docs/values.md}). No I/O. */
@NullMarked
package io.millrace.source.postgres.value;

import org.jspecify.annotations.NullMarked;
