/**
 * The language of filters and computed values. CEL's parser reads it; the types and the evaluation are Millrace's own,
 * because CEL's have no decimals, round {@code 9.99} to a double, and fail on NULL where SQL gives NULL.
 */
@NullMarked
package io.millrace.transform.expression;

import org.jspecify.annotations.NullMarked;
