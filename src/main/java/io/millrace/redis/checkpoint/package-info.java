/** The checkpoint's form in Redis, and what a new session makes of the one that it finds. No I/O. */
@NullMarked
package io.millrace.redis.checkpoint;

import org.jspecify.annotations.NullMarked;
