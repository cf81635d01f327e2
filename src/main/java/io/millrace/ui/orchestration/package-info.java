/**
 * The pages for groups, chains, maintenance, schedules and webhooks. Their forms are dialogs that htmx loads and
 * submits.
 */
@NullMarked
package io.millrace.ui.orchestration;

import org.jspecify.annotations.NullMarked;
