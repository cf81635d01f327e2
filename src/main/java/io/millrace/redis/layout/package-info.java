/** Encoders, which write rows as Redis commands straight from their bytes. No I/O. */
@NullMarked
package io.millrace.redis.layout;

import org.jspecify.annotations.NullMarked;
