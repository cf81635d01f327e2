/** Finds what a part could have written and no row accounts for. A session then removes it. */
@NullMarked
package io.millrace.redis.sweep;

import org.jspecify.annotations.NullMarked;
