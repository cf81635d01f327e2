/** Compares Redis with rows. The expected values come from the encoder's own commands, so the two cannot disagree. */
@NullMarked
package io.millrace.redis.inspect;

import org.jspecify.annotations.NullMarked;
