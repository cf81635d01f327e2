/** Decides which replica runs which pipeline, by means of leases in the store. */
@NullMarked
package io.millrace.engine.replica;

import org.jspecify.annotations.NullMarked;
