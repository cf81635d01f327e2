/** Compares Redis with rows. What a row should be is read from the encoder's own commands, so the two cannot disagree. */
@NullMarked
package io.millrace.redis.inspect;

import org.jspecify.annotations.NullMarked;
