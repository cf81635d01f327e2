package io.millrace.service;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Pipeline;
import java.util.Set;
import java.util.function.UnaryOperator;

/** What every command passes, whichever edge it came through. It may refuse one, or put off its effect. */
public interface CommandGate {

    /** Runs in the transaction that stores the pipeline which it returns. */
    Pipeline pass(Pipeline pipeline, Set<String> entityIds, UnaryOperator<DesiredState> command);
}
