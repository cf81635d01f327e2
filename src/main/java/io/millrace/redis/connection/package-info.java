/** Connections to a standalone server, through sentinels or to a cluster, and what their failures mean. */
@NullMarked
package io.millrace.redis.connection;

import org.jspecify.annotations.NullMarked;
