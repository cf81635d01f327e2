/** Follows the binlog: where it stands, what it says, and what it leaves unsaid. */
@NullMarked
package io.millrace.source.binlog.log;

import org.jspecify.annotations.NullMarked;
