/** TLS for the clients of both the databases and Redis. */
@NullMarked
package io.millrace.net;

import org.jspecify.annotations.NullMarked;
