/** Plain Java helpers that know nothing of databases or Redis. */
@NullMarked
package io.millrace.util;

import org.jspecify.annotations.NullMarked;
