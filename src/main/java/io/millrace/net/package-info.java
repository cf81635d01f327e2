/** TLS and sockets, for the clients of both databases and Redis. */
@NullMarked
package io.millrace.net;

import org.jspecify.annotations.NullMarked;
