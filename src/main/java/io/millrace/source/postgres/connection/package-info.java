/** Connections to PostgreSQL, the {@code COPY} sub-protocol, and what their failures mean. */
@NullMarked
package io.millrace.source.postgres.connection;

import org.jspecify.annotations.NullMarked;
