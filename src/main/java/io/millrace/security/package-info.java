/** Accounts, logins and tokens, and which routes each may use. */
@NullMarked
package io.millrace.security;

import org.jspecify.annotations.NullMarked;
