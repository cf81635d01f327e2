/** Reads tables with queries: whole, or by key. */
@NullMarked
package io.millrace.source.binlog.snapshot;

import org.jspecify.annotations.NullMarked;
