/** Which tables and columns the journal must carry, and which it does. Capture reports here; copies and delivery ask. */
@NullMarked
package io.millrace.engine.coverage;

import org.jspecify.annotations.NullMarked;
