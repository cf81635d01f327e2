/** The names and bytes that consumers see: keys, stream names, metadata fields and values. No I/O. */
@NullMarked
package io.millrace.redis.format;

import org.jspecify.annotations.NullMarked;
