/** The parts that every source with a JDBC driver needs: sessions, their pool, and the guard of a copy. */
@NullMarked
package io.millrace.source.sql;

import org.jspecify.annotations.NullMarked;
