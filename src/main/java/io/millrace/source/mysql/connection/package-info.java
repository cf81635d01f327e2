/** Connections to the server: logins, TLS, queries, and the translation of errors. */
@NullMarked
package io.millrace.source.mysql.connection;

import org.jspecify.annotations.NullMarked;
