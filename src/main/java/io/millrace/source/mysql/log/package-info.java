/** Follows the binlog: tracks the position and the tables' layouts, and detects changes that have no row events. */
@NullMarked
package io.millrace.source.mysql.log;

import org.jspecify.annotations.NullMarked;
