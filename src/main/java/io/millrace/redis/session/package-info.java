/** The seams' implementation: claims a checkpoint, writes batches under it, and sweeps. */
@NullMarked
package io.millrace.redis.session;

import org.jspecify.annotations.NullMarked;
