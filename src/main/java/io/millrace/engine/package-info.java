/**
 * The scheduler and its workers. This is the only place where source, journal, transform and Redis meet.
 * {@link io.millrace.engine.PipelineScheduler} is the entry point.
 */
@NullMarked
package io.millrace.engine;

import org.jspecify.annotations.NullMarked;
