/** What the system catalogues say of the server, its tables and a publication. It takes no lock on a user's table. */
@NullMarked
package io.millrace.source.postgres.catalog;

import org.jspecify.annotations.NullMarked;
