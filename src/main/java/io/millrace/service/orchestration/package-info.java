/**
 * Decides when entities run. {@link io.millrace.service.orchestration.CommandService} takes every command; groups,
 * chains, maintenance and schedules say which entities a command reaches, and when.
 */
@NullMarked
package io.millrace.service.orchestration;

import org.jspecify.annotations.NullMarked;
