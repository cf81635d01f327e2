/** Follows the binlog: where it stands, what it says, and what it leaves unsaid. */
@NullMarked
package io.millrace.source.mysql.log;

import org.jspecify.annotations.NullMarked;
