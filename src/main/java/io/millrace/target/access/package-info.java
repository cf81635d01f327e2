/** What the account and the server allow, found out by trying. */
@NullMarked
package io.millrace.target.access;

import org.jspecify.annotations.NullMarked;
