/** Reads tables with queries: whole, or by key. */
@NullMarked
package io.millrace.source.mysql.snapshot;

import org.jspecify.annotations.NullMarked;
