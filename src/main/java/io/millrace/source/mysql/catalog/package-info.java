/** What {@code information_schema} says of tables. */
@NullMarked
package io.millrace.source.mysql.catalog;

import org.jspecify.annotations.NullMarked;
