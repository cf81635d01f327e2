/**
 * Delivery writes the journal's changes, and the batches of copies and sweeps, to one target. It runs on one thread for
 * each target, so that the checkpoint has a single writer. {@link io.millrace.engine.delivery.DeliveryWorker} is the
 * entry point.
 *
 * <p>A "route" in this package is one {@link io.millrace.engine.route.RoutePart} at run time.
 */
@NullMarked
package io.millrace.engine.delivery;

import org.jspecify.annotations.NullMarked;
