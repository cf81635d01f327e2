package io.millrace.mcp;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.store.PipelineStore;
import java.util.List;
import org.springframework.stereotype.Component;

/** People name a pipeline to their assistant, so tools take its name as well as its id. */
@Component
final class PipelineNames {
    private final PipelineStore store;

    PipelineNames(PipelineStore store) {
        this.store = store;
    }

    Pipeline find(String idOrName) {
        return store.find(idOrName).orElseGet(() -> named(idOrName));
    }

    private Pipeline named(String name) {
        List<Pipeline> namesakes = store.all().stream()
                .filter(pipeline -> pipeline.name().equals(name))
                .toList();
        if (namesakes.isEmpty()) {
            throw Refusal.notFound(
                    "There is no pipeline " + Refusal.quote(name) + ".", "list_pipelines gives their names and ids.");
        }
        if (namesakes.size() > 1) {
            throw Refusal.conflict(
                    "Several pipelines are named " + Refusal.quote(name) + ".",
                    "Give one of the ids "
                            + namesakes.stream().map(Pipeline::id).toList() + ".");
        }
        return namesakes.get(0);
    }
}
