/** What flows through a pipeline: changes, rows, positions and table schemas. It is plain Java, with no I/O. */
@NullMarked
package io.millrace.model.change;

import org.jspecify.annotations.NullMarked;
