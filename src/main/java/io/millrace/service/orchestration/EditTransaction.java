package io.millrace.service.orchestration;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.store.PipelineStore;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.stereotype.Component;

/**
 * Runs an edit of groups, chains or schedules in one transaction, during which no replica changes the pipeline. It
 * refuses to edit a pipeline that a file defines.
 */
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
