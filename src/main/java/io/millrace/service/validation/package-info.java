/** Checks the entities that a user asks for against the source and the targets, and builds them. */
@NullMarked
package io.millrace.service.validation;

import org.jspecify.annotations.NullMarked;
