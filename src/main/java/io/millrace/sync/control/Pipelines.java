package io.millrace.sync.control;

import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

@Service
public final class Pipelines {
    private final PipelineStore store;
    private final PipelineEditor editor;

    Pipelines(PipelineStore store, PipelineEditor editor) {
        this.store = store;
        this.editor = editor;
    }

    public List<Pipeline> all() {
        return store.all();
    }

    public Pipeline get(String pipelineId) {
        return store.get(pipelineId);
    }

    public Pipeline create(String name, String description) {
        Pipeline pipeline = new Pipeline(
                Names.newId(id -> store.find(id).isPresent()),
                Names.checked("name", name),
                Names.bounded("description", description),
                List.of(),
                List.of());
        store.add(pipeline);
        return pipeline;
    }

    /** What is null stays as it is. */
    public Pipeline describe(String pipelineId, @Nullable String name, @Nullable String description) {
        return editor.edit(
                pipelineId,
                pipeline -> new Pipeline(
                        pipelineId,
                        name == null ? pipeline.name() : Names.checked("name", name),
                        description == null ? pipeline.description() : Names.bounded("description", description),
                        pipeline.agents(),
                        pipeline.entities()));
    }

    /** Its data stays in Redis. What it made at the source is removed as soon as that can be done. */
    public void delete(String pipelineId) {
        store.delete(pipelineId);
    }
}
