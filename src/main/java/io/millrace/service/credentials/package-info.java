/** Turns the addresses and passwords that users give into checked credentials. */
@NullMarked
package io.millrace.service.credentials;

import org.jspecify.annotations.NullMarked;
