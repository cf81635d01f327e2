/** Follows a log with Debezium's embedded engine. A database plugs in with a {@link io.millrace.source.debezium.Dialect}. */
@NullMarked
package io.millrace.source.debezium;

import org.jspecify.annotations.NullMarked;
