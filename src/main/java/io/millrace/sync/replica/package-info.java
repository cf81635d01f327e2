/** Which replica runs which pipeline. */
@NullMarked
package io.millrace.sync.replica;

import org.jspecify.annotations.NullMarked;
