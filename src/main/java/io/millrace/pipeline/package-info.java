/** What the user configured, and the store that keeps it. */
@NullMarked
package io.millrace.pipeline;

import org.jspecify.annotations.NullMarked;
