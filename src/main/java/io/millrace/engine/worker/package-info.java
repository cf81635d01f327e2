/** What every worker needs: a thread, back-off, a way to report problems, and a share of the heap. */
@NullMarked
package io.millrace.engine.worker;

import org.jspecify.annotations.NullMarked;
