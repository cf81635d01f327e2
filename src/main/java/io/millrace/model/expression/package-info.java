/** Writes the text of CEL expressions: from SQL conditions, and from users' names and values. */
@NullMarked
package io.millrace.model.expression;

import org.jspecify.annotations.NullMarked;
