package io.millrace.service.orchestration;

import io.millrace.model.pipeline.DesiredState;

/**
 * An entity that was told to write, and is held back. Only the mode is kept here: the rest of its intent stays with the
 * entity, where a change of its configuration can still amend it.
 *
 * @param chained whether it waits for a snapshot; otherwise only for the end of maintenance
 */
record DeferredStart(DesiredState.Mode mode, boolean chained) {}
