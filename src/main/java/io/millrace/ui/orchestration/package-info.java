/** The pages for groups, chains, maintenance, schedules and webhooks. Their forms are dialogs that htmx fetches and sends. */
@NullMarked
package io.millrace.ui.orchestration;

import org.jspecify.annotations.NullMarked;
