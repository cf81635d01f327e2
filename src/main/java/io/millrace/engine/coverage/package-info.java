/**
 * Which tables and columns the journal must carry, and which it does carry. Capture reports here, and copies and
 * delivery read it.
 */
@NullMarked
package io.millrace.engine.coverage;

import org.jspecify.annotations.NullMarked;
