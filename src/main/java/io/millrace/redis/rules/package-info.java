/** The rules that the keys, outputs and settings of an entity must meet before it can be saved. */
@NullMarked
package io.millrace.redis.rules;

import org.jspecify.annotations.NullMarked;
