/**
 * The SQL store, which is SQLite in the data folder or a PostgreSQL that replicas share. It holds the pipelines, their
 * encrypted secrets and the leases.
 */
@NullMarked
package io.millrace.store;

import org.jspecify.annotations.NullMarked;
