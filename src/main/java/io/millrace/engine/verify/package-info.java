/** Verify compares the source with Redis while writes go on, and repairs what differs. */
@NullMarked
package io.millrace.engine.verify;

import org.jspecify.annotations.NullMarked;
