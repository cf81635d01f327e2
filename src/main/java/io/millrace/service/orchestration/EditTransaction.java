package io.millrace.service.orchestration;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.store.PipelineStore;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.stereotype.Component;

/** Runs a user's edit in one transaction, while no replica changes the pipeline. A file's pipeline is refused. */
@Component
final class EditTransaction {

    private final PipelineStore store;
    private final PipelineFiles files;

    EditTransaction(PipelineStore store, PipelineFiles files) {
        this.store = store;
        this.files = files;
    }

    void run(String pipelineId, Consumer<Pipeline> edit) {
        files.requireEditable(pipelineId);
        store.update(pipelineId, pipeline -> {
            edit.accept(pipeline);
            return pipeline;
        });
    }

    <T> T call(String pipelineId, Function<Pipeline, T> edit) {
        AtomicReference<T> result = new AtomicReference<>();
        run(pipelineId, pipeline -> result.set(edit.apply(pipeline)));
        return Objects.requireNonNull(result.get());
    }
}
