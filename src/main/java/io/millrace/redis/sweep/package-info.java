/** Finds what an entity could have written. Removing it is a session's job. */
@NullMarked
package io.millrace.redis.sweep;

import org.jspecify.annotations.NullMarked;
