/** One entity on one target: what it is doing, what it should do next, and what the store remembers to decide that. */
@NullMarked
package io.millrace.engine.route;

import org.jspecify.annotations.NullMarked;
