/** What the account and the server allow, found out by trying. */
@NullMarked
package io.millrace.redis.access;

import org.jspecify.annotations.NullMarked;
