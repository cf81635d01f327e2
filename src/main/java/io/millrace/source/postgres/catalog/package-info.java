/** Reads the system catalogues: the server, its tables and a publication. No query locks a user's table. */
@NullMarked
package io.millrace.source.postgres.catalog;

import org.jspecify.annotations.NullMarked;
