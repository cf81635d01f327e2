/** Millrace beside the limit that Redis sets, and beside Debezium: {@code ./mvnw -Pbenchmark verify}. */
@NullMarked
package io.millrace.benchmark;

import org.jspecify.annotations.NullMarked;
