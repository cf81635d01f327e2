/** Compares source and Redis while writes go on, and repairs what differs. */
@NullMarked
package io.millrace.sync.verify;

import org.jspecify.annotations.NullMarked;
