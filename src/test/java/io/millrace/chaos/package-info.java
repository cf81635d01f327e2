/** The seeded chaos run on the packaged jar, and its oracle, which shares no code with the product. */
@NullMarked
package io.millrace.chaos;

import org.jspecify.annotations.NullMarked;
