package io.millrace.api.corehub;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.service.PipelineService;
import io.millrace.service.SyncCommands;
import io.millrace.service.orchestration.Dispatcher;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.orchestration.GroupService;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.stereotype.Component;

/** Reads which entities a command is for. Naming none means all, so no attempt to name one may pass unnoticed. */
@Component
final class CommandScope {

    private static final String EMPTY_BODY = "{}";

    private final PipelineService pipelines;
    private final GroupService groups;
    private final Dispatcher dispatcher;

    CommandScope(PipelineService pipelines, GroupService groups, Dispatcher dispatcher) {
        this.pipelines = pipelines;
        this.groups = groups;
        this.dispatcher = dispatcher;
    }

    /** The ids, which are none for an empty group. A pipeline in maintenance is refused. */
    Set<String> entityIds(String pipelineId, HttpServletRequest request, List<String> known) throws IOException {
        refuseOthers(request, known);
        List<String> entities = new ArrayList<>(values(request, "entity"));
        values(request, "entitiesId").forEach(ids -> entities.addAll(List.of(ids.split(",", -1))));
        List<String> groupIds =
                values(request, "groupId").stream().filter(id -> !id.isEmpty()).toList();
        if (request.getRequestURI().endsWith("-group") && (groupIds.isEmpty() || !entities.isEmpty())) {
            throw Refusal.invalid(
                    "A command for a group needs 'groupId', and takes no 'entity'.", "Send ?groupId=<id or name>.");
        }
        Pipeline pipeline = pipelines.get(pipelineId);
        dispatcher.refuseInMaintenance(pipelineId);
        GroupMembership grouping = groups.of(pipelineId);
        Set<String> members = new HashSet<>();
        groupIds.forEach(
                id -> grouping.members(pipeline, grouping.get(id)).forEach(entity -> members.add(entity.id())));
        // Core Hub's UI sends an entity's group along with it, and means the entity alone.
        return entities.isEmpty() && !groupIds.isEmpty() ? members : SyncCommands.choose(pipeline, entities);
    }

    static void refuseOthers(HttpServletRequest request, List<String> known) throws IOException {
        Set<String> parameters = request.getParameterMap().keySet();
        String body = new String(request.getInputStream().readNBytes(16), UTF_8).strip();
        if (!body.isEmpty() && !body.equals(EMPTY_BODY)) {
            throw Refusal.invalid("A command takes no body.", "Name entities in the query: ?entity=<id or name>.");
        }
        for (String name : parameters) {
            if (!known.contains(name) && !name.equals(EMPTY_BODY)) {
                throw Refusal.invalid(
                        "A command has no parameter " + Refusal.quote(name) + ".", Refusal.suggest(name, known));
            }
        }
    }

    private static List<String> values(HttpServletRequest request, String parameter) {
        return List.of(request.getParameterMap().getOrDefault(parameter, new String[0]));
    }
}
