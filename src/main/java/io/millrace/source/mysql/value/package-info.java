/** Column types, and the one text of each value, whether it comes from a query or from the binlog. */
@NullMarked
package io.millrace.source.mysql.value;

import org.jspecify.annotations.NullMarked;
