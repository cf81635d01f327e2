package io.millrace.service;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.service.validation.EntityValidator;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

@Service
public final class PipelineService {
    private static final int MAX_VARIABLES = 200;

    private final PipelineStore store;
    private final PipelineEditor editor;
    private final EntityValidator validator;

    PipelineService(PipelineStore store, PipelineEditor editor, EntityValidator validator) {
        this.validator = validator;
        this.store = store;
        this.editor = editor;
    }

    public List<Pipeline> all() {
        return store.all();
    }

    public Pipeline get(String pipelineId) {
        return store.get(pipelineId);
    }

    public Optional<Pipeline> find(String pipelineId) {
        return store.find(pipelineId);
    }

    /** Finds a pipeline for an edge where people type its name. A name that several pipelines share is refused. */
    public Pipeline getByIdOrName(String idOrName) {
        return store.find(idOrName).orElseGet(() -> getByName(idOrName));
    }

    private Pipeline getByName(String name) {
        List<Pipeline> named = store.all().stream()
                .filter(pipeline -> pipeline.name().equals(name))
                .toList();
        if (named.isEmpty()) {
            throw Refusal.notFound(
                    "There is no pipeline " + Refusal.quote(name) + ".",
                    Fix.of("{} to see those that exist.", Fix.action(Action.LIST_PIPELINES)));
        }
        if (named.size() > 1) {
            throw Refusal.conflict(
                    "Several pipelines are named " + Refusal.quote(name) + ".",
                    "Give one of the ids " + named.stream().map(Pipeline::id).toList() + ".");
        }
        return named.get(0);
    }

    public Pipeline create(String name, String description, Map<String, String> variables) {
        Pipeline pipeline =
                outline(Names.newId(id -> store.find(id).isPresent()), name, description, variables, List.of());
        store.add(pipeline);
        return pipeline;
    }

    /** Returns a validated pipeline that has no entities yet. */
    public static Pipeline outline(
            String id, String name, String description, Map<String, String> variables, List<Agent> agents) {
        return new Pipeline(
                id,
                Names.checked("name", name),
                Names.bounded("description", description),
                agents,
                List.of(),
                checked(variables));
    }

    /** Changes a pipeline's name, description and variables. An argument that is null leaves its value as it is. */
    public Pipeline describe(
            String pipelineId,
            @Nullable String name,
            @Nullable String description,
            @Nullable Map<String, String> variables) {
        return editor.edit(pipelineId, pipeline -> {
            Pipeline changed = new Pipeline(
                    pipelineId,
                    name == null ? pipeline.name() : Names.checked("name", name),
                    description == null ? pipeline.description() : Names.bounded("description", description),
                    pipeline.agents(),
                    pipeline.entities(),
                    variables == null ? pipeline.variables() : checked(variables));
            if (!changed.variables().equals(pipeline.variables())) {
                validator.revalidate(changed);
            }
            return changed;
        });
    }

    private static Map<String, String> checked(Map<String, String> variables) {
        if (variables.size() > MAX_VARIABLES) {
            throw Refusal.invalid("There are " + variables.size() + " variables.", "Keep to " + MAX_VARIABLES + ".");
        }
        variables.forEach((name, value) -> Names.bounded("variables." + Names.checked("variables", name), value));
        return variables;
    }

    /** Deletes a pipeline. Its data stays in Redis; what it created at the source is removed as soon as possible. */
    public void delete(String pipelineId) {
        editor.delete(pipelineId);
    }
}
