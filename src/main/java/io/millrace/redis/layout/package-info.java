/** The encoders, which write rows as Redis commands straight from their bytes. They do no I/O. */
@NullMarked
package io.millrace.redis.layout;

import org.jspecify.annotations.NullMarked;
