/** The pages for logging in, for one's own account, for users and for the audit trail. */
@NullMarked
package io.millrace.ui.account;

import org.jspecify.annotations.NullMarked;
