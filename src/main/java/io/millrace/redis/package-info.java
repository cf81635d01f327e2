/** The Redis layer: connections, layouts, keys, the checkpoint and the sweep. */
@NullMarked
package io.millrace.redis;

import org.jspecify.annotations.NullMarked;
