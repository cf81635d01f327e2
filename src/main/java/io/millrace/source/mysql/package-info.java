/** What is particular to MySQL. The rest is in {@code source.binlog}. */
@NullMarked
package io.millrace.source.mysql;

import org.jspecify.annotations.NullMarked;
