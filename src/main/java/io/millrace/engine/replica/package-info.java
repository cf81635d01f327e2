/** Which replica runs which pipeline. */
@NullMarked
package io.millrace.engine.replica;

import org.jspecify.annotations.NullMarked;
