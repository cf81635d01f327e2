/** When entities run: groups, chains, maintenance and schedules. Each of them ends as a change of intents in the store. */
@NullMarked
package io.millrace.service.orchestration;

import org.jspecify.annotations.NullMarked;
