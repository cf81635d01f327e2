/** What MySQL and MariaDB have in common: nearly everything. The rest is a {@code Flavor} in each one's folder. */
@NullMarked
package io.millrace.source.binlog;

import org.jspecify.annotations.NullMarked;
