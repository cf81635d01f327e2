/** Implements {@code Target} and {@code TargetSession}: it claims a checkpoint, and writes batches under it. */
@NullMarked
package io.millrace.redis.session;

import org.jspecify.annotations.NullMarked;
