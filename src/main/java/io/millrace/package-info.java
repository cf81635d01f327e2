/** Millrace keeps Redis in step with a database. {@code docs/architecture.md} is the map of these packages. */
@NullMarked
package io.millrace;

import org.jspecify.annotations.NullMarked;
