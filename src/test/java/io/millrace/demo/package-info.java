/** What {@code ./mvnw spring-boot:test-run} starts. */
@NullMarked
package io.millrace.demo;

import org.jspecify.annotations.NullMarked;
