/** Logins, TLS, queries, and the words for their failures. */
@NullMarked
package io.millrace.source.mysql.connection;

import org.jspecify.annotations.NullMarked;
