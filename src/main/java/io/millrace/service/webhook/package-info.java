/** Sends notifications to webhooks. They are read from the store, so no worker ever waits for a receiver. */
@NullMarked
package io.millrace.service.webhook;

import org.jspecify.annotations.NullMarked;
