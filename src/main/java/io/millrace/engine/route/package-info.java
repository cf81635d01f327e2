/**
 * What one entity on one target should do next, how its rows are shaped, and what the store remembers in order to
 * decide that. {@link io.millrace.engine.route.RoutePart} and {@link io.millrace.engine.route.NextStep} are the central
 * types.
 */
@NullMarked
package io.millrace.engine.route;

import org.jspecify.annotations.NullMarked;
