/** Accounts, logins and tokens, the permissions that endpoints require, and the audit trail. */
@NullMarked
package io.millrace.security;

import org.jspecify.annotations.NullMarked;
