package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.change.Operation;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.service.document.wire.ShortForm;
import io.millrace.service.document.wire.WireEmbed;
import io.millrace.service.document.wire.WireOutput;
import io.millrace.service.validation.ColumnChoice;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityDraft.RouteDraft;
import io.millrace.service.validation.Shaping;
import io.millrace.service.validation.TableSelector;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An entity in Millrace's short form or, if it has {@code agentEntities}, in Core Hub's long one. */
public record EntityRequest(
        @Schema(description = "schema.table, or a pattern such as public.*")
        String table,

        String name,

        @Schema(description = "Ids or tags of targets; all of the pipeline's if left out")
        @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
        List<String> target,

        @JsonSetter(nulls = Nulls.SET) @Nullable String scope,
        @JsonSetter(nulls = Nulls.SET) @Nullable String collection,
        @Nullable KeyMappingRequest keyMapping,
        @JsonSetter(nulls = Nulls.SET) @Nullable List<String> columns,
        List<String> exclude,
        @JsonSetter(contentNulls = Nulls.FAIL) Map<String, String> rename,

        @Schema(description = "A condition in CEL, such as row.country == 'IT'")
        String where,

        @Schema(description = "More fields, each with an expression in CEL") @JsonSetter(contentNulls = Nulls.FAIL)
        Map<String, String> computed,

        List<WireOutput> outputs,
        List<WireEmbed> embed,
        @JsonSetter(nulls = Nulls.SET) @Nullable List<Operation> allowedOperations,
        boolean snapshotOnly,
        Map<String, @Nullable Object> settings,
        String entityId,
        String entityName,
        String groupId,
        @Schema(description = "Core Hub's long form") List<AgentEntityRequest> agentEntities,
        @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {

    public EntityDraft toDraft(Pipeline pipeline) {
        others.forEach(CoreHubSettings::refuseIfUnsupported);
        return agentEntities.isEmpty() ? shortForm(pipeline) : longForm(pipeline);
    }

    /** @param allowed null for all */
    static Set<Operation> operations(@Nullable List<Operation> allowed) {
        return ShortForm.operations(allowed);
    }

    private Shaping shaping() {
        return new CustomProperties(where, computed, outputs, embed, Map.of()).shaping();
    }

    private EntityDraft shortForm(Pipeline pipeline) {
        for (String field : others.keySet()) {
            if (CoreHubSettings.isSetting(field)) {
                throw Refusal.invalid(
                        "'" + field + "' is a setting, not a field of an entity.",
                        "Move it into \"settings\": {\"" + field + "\": ...}.");
            }
        }
        ShortForm.refuseUnknown(
                others.keySet().stream()
                        .filter(field -> !CoreHubSettings.isCoreHubsAlone(field))
                        .toList(),
                "An entity",
                ShortForm.fieldsOf(EntityRequest.class));
        KeyMappingRequest key = keyMapping == null ? KeyMappingRequest.NONE : keyMapping;
        ShortForm.refuseUnknown(key.others().keySet(), "'keyMapping'", ShortForm.fieldsOf(KeyMappingRequest.class));
        RouteDraft route = new RouteDraft(
                target,
                key.toDraft(scope, collection),
                new ColumnChoice(ShortForm.kept(columns), exclude, rename, key.keys()),
                shaping(),
                operations(allowedOperations),
                CoreHubSettings.translate(
                                settings,
                                pipeline.targets().stream().map(Agent::kind).toList())
                        .given());
        return new EntityDraft(
                EntityDraft.Form.SHORT,
                entityId,
                name.isEmpty() ? entityName : name,
                TableSelector.parse(table),
                snapshotOnly,
                List.of(route));
    }

    private EntityDraft longForm(Pipeline pipeline) {
        if (!target.isEmpty()
                || scope != null
                || collection != null
                || keyMapping != null
                || columns != null
                || !exclude.isEmpty()
                || !rename.isEmpty()
                || !shaping().equals(Shaping.NONE)
                || allowedOperations != null
                || !settings.isEmpty()) {
            throw Refusal.invalid(
                    "An entity has both 'agentEntities' and fields of the short form, such as 'exclude' or 'settings'.",
                    "Use one form. In the long one, settings, 'where', 'computed', 'outputs' and 'embed' go in the target's"
                            + " customProperties.");
        }
        return new LongForm(pipeline, agentEntities)
                .toDraft(entityId, entityName.isEmpty() ? name : entityName, snapshotOnly);
    }
}
