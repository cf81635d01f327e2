/** What one entity should do next on one target, and what the store remembers to decide that. */
@NullMarked
package io.millrace.sync.route;

import org.jspecify.annotations.NullMarked;
