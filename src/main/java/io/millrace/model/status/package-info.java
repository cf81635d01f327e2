/** What Millrace reports: the status of pipelines, the results of verifications, notifications, and what Redis holds. */
@NullMarked
package io.millrace.model.status;

import org.jspecify.annotations.NullMarked;
