/** From the journal and the jobs into one target, on one thread, so that one writer owns the checkpoint. */
@NullMarked
package io.millrace.engine.delivery;

import org.jspecify.annotations.NullMarked;
