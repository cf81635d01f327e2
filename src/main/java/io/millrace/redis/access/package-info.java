/** Finds out what the account and the server allow, by trying harmless commands. */
@NullMarked
package io.millrace.redis.access;

import org.jspecify.annotations.NullMarked;
