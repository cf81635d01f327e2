/** PostgreSQL as a source: {@code COPY} for snapshots, {@code pgoutput} for changes. */
@NullMarked
package io.millrace.source.postgres;

import org.jspecify.annotations.NullMarked;
