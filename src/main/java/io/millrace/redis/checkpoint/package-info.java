/** The checkpoint's format in Redis, and how a new session recovers from the one that it finds. It does no I/O. */
@NullMarked
package io.millrace.redis.checkpoint;

import org.jspecify.annotations.NullMarked;
