package io.millrace.store;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The desired state. Each change is one transaction, followed by a {@link Changed} event. */
public interface PipelineStore {
    List<Pipeline> all();

    Optional<Pipeline> find(String pipelineId);

    /** Throws a problem of the kind {@code NOT_FOUND} if there is none. */
    default Pipeline get(String pipelineId) {
        return find(pipelineId)
                .orElseThrow(() -> Refusal.notFound(
                        "There is no pipeline with the id " + Refusal.quote(pipelineId) + ".",
                        Fix.of("{} to see those that exist.", action(Action.LIST_PIPELINES))));
    }

    void add(Pipeline pipeline);

    /**
     * Applies a change that does no I/O; it may throw, and then nothing changes. An agent that goes, or whose credentials
     * are replaced, becomes a {@link Leftover}.
     */
    Pipeline update(String pipelineId, UnaryOperator<Pipeline> change);

    /** Its agents become {@link Leftover}s. */
    void delete(String pipelineId);

    /** The work's changes, and what else it writes to the store, are one transaction. It does no other I/O. */
    Pipeline atomically(Supplier<Pipeline> work);

    List<Leftover> leftovers();

    void forget(Leftover leftover);

    record Changed(String pipelineId) {}

    /** An agent as it was, kept until what it made on its server has been removed. One without credentials made nothing. */
    record Leftover(long id, String pipelineId, Agent agent) {}
}
