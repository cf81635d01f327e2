/** The names and bytes that consumers see: keys, stream names and values. It does no I/O. */
@NullMarked
package io.millrace.redis.format;

import org.jspecify.annotations.NullMarked;
