/** Problems and preflight findings as users are told of them: a cause, and a fix that each edge words. */
@NullMarked
package io.millrace.model.problem;

import org.jspecify.annotations.NullMarked;
