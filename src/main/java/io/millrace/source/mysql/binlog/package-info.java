/** The binlog's wire format: events, table maps, rows and statements. */
@NullMarked
package io.millrace.source.mysql.binlog;

import org.jspecify.annotations.NullMarked;
