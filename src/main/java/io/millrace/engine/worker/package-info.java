/** What every worker needs: a thread, retries, a way to report failure, and a share of the heap. */
@NullMarked
package io.millrace.engine.worker;

import org.jspecify.annotations.NullMarked;
