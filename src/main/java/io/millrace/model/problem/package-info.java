/** Failures and findings, as users are told of them. */
@NullMarked
package io.millrace.model.problem;

import org.jspecify.annotations.NullMarked;
