package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.InputFields;
import io.millrace.service.spec.RouteSpec;
import io.millrace.service.validation.EntityDraft;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An entity in Millrace's short form or, if it has {@code agentEntities}, in Core Hub's long one. */
public record EntityRequest(
        @Schema(description = EntitySpec.TABLE) String table,
        String name,
        @JsonUnwrapped RouteSpec route,
        boolean snapshotOnly,
        // These take the place of the route's settings, since they may have Core Hub's names and values.
        Map<String, @Nullable Object> settings,
        String entityId,
        String entityName,
        String groupId,
        @Schema(description = "Core Hub's long form") List<AgentEntityRequest> agentEntities,
        @Schema(hidden = true) Map<String, @Nullable Object> others) {

    public EntityRequest {
        others = new LinkedHashMap<>();
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static EntityRequest ofTable(String table) {
        return new EntityRequest(table, "", RouteSpec.DEFAULT, false, Map.of(), "", "", "", List.of(), Map.of());
    }

    /** Jackson 3.1 fails on a component with this annotation beside an unwrapped one, so it is on a method. */
    @JsonAnySetter
    void addOther(String field, @Nullable Object value) {
        others.put(field, value);
    }

    public EntityDraft toDraft(Pipeline pipeline) {
        others.forEach(CoreHubSettings::refuseIfUnsupported);
        return agentEntities.isEmpty()
                ? new EntityDraft(EntityDraft.Form.SHORT, shortForm(pipeline))
                : new EntityDraft(EntityDraft.Form.LONG, longForm(pipeline));
    }

    private EntitySpec shortForm(Pipeline pipeline) {
        for (String field : others.keySet()) {
            if (CoreHubSettings.isSetting(field)) {
                throw Refusal.invalid(
                        "'" + field + "' is a setting, not a field of an entity.",
                        "Move it into \"settings\": {\"" + field + "\": ...}.");
            }
            if (!CoreHubSettings.isCoreHubsAlone(field)) {
                throw InputFields.unknown(field, "An entity", InputFields.namesOf(EntityRequest.class));
            }
        }
        List<AgentKind> kinds = pipeline.targets().stream().map(Agent::kind).toList();
        return EntitySpec.of(
                table,
                name.isEmpty() ? entityName : name,
                entityId,
                snapshotOnly,
                List.of(route.withSettings(
                        CoreHubSettings.translate(settings, kinds).given())));
    }

    private EntitySpec longForm(Pipeline pipeline) {
        if (!route.equals(RouteSpec.DEFAULT) || !settings.isEmpty()) {
            throw Refusal.invalid(
                    "An entity has both 'agentEntities' and fields of the short form, such as 'exclude' or 'settings'.",
                    "Use one form. In the long one, settings, 'where', 'computed', 'outputs' and 'embed' go in the target's"
                            + " customProperties.");
        }
        return new LongForm(pipeline, agentEntities)
                .toSpec(entityId, entityName.isEmpty() ? name : entityName, snapshotOnly);
    }
}
