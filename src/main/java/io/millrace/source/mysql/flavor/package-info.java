/** What differs between MySQL and MariaDB: GTIDs, snapshots and some queries. */
@NullMarked
package io.millrace.source.mysql.flavor;

import org.jspecify.annotations.NullMarked;
