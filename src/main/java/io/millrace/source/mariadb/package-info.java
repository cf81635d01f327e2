/** What is particular to MariaDB. The rest is in {@code source.binlog}. */
@NullMarked
package io.millrace.source.mariadb;

import org.jspecify.annotations.NullMarked;
