/** The source for MySQL and MariaDB. What differs between the two is in {@code flavor}. */
@NullMarked
package io.millrace.source.mysql;

import org.jspecify.annotations.NullMarked;
