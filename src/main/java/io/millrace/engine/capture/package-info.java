/** From the source's log into the journal, and a watch on what the log does not tell. */
@NullMarked
package io.millrace.engine.capture;

import org.jspecify.annotations.NullMarked;
