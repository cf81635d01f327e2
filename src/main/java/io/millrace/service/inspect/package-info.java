/** Services that read from a source or from Redis for a user, and change nothing. */
@NullMarked
package io.millrace.service.inspect;

import org.jspecify.annotations.NullMarked;
