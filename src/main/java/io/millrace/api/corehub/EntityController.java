package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Audited;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.orchestration.GroupService;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.annotation.JsonDeserialize;

@Tag(name = "Entities")
@RestController
@RequestMapping("/pipelines/{pipelineId}")
class EntityController {
    private final PipelineService pipelines;
    private final EntityService entities;
    private final GroupService groups;

    EntityController(PipelineService pipelines, EntityService entities, GroupService groups) {
        this.pipelines = pipelines;
        this.entities = entities;
        this.groups = groups;
    }

    @Operation(summary = "Create or update entities, all or nothing; the others stay, and nothing starts")
    @RequiresPermission(Permission.MANAGE)
    @PutMapping("/config/entities")
    ResponseEntity<String> saveEntities(@RequestBody EntitiesRequest request, @PathVariable String pipelineId) {
        List<EntityDraft> drafts = request.toDrafts(pipelines.get(pipelineId));
        List<String> groupIds = request.groupIds(groups.of(pipelineId));
        EntityPlan plan = entities.save(pipelineId, drafts);
        AuditNote.about("entities: "
                + String.join(", ", plan.entities().stream().map(Entity::name).toList()));
        plan.entities().stream()
                .filter(entity -> !groupIds.get(plan.originOf(entity)).isEmpty())
                .collect(Collectors.groupingBy(
                        entity -> groupIds.get(plan.originOf(entity)),
                        Collectors.mapping(Entity::id, Collectors.toList())))
                .forEach((group, members) -> groups.assign(pipelineId, group, members));
        return CoreHubFormat.text(
                HttpStatus.OK,
                String.join(
                        "\n",
                        Stream.concat(Stream.of("Entity upsert success"), plan.warnings().stream())
                                .toList()));
    }

    @Operation(summary = "Check entities as saving would, and change nothing")
    @RequiresPermission(Permission.MANAGE)
    @Audited(Audited.NEVER)
    @PostMapping("/config/entities/validate")
    Validation validateEntities(@RequestBody EntitiesRequest request, @PathVariable String pipelineId) {
        EntityPlan plan = entities.validate(pipelineId, request.toDrafts(pipelines.get(pipelineId)));
        request.groupIds(groups.of(pipelineId));
        return new Validation(true, plan.entities().stream().map(Entity::name).toList(), plan.warnings());
    }

    @Operation(summary = "List the entities, in a form that can be saved again")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/config/entities")
    EntitiesView exportEntities(@PathVariable String pipelineId) {
        return new EntitiesView(EntityView.allOf(pipelines.get(pipelineId), groups.of(pipelineId)));
    }

    @Operation(summary = "List the entities")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/entities")
    List<WrappedEntity> listEntities(@PathVariable String pipelineId) {
        return EntityView.allOf(pipelines.get(pipelineId), groups.of(pipelineId)).stream()
                .map(WrappedEntity::new)
                .toList();
    }

    @Operation(summary = "Show an entity, by id or name")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/entities/{entity}")
    EntityView showEntity(@PathVariable String pipelineId, @PathVariable String entity) {
        Pipeline pipeline = pipelines.get(pipelineId);
        Entity found = EntityService.find(pipeline, entity);
        return EntityView.of(
                pipeline, groups.of(pipelineId), found, pipeline.entities().indexOf(found));
    }

    @Operation(summary = "Delete an entity, by id or name; its data stays in Redis")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/entities/{entity}")
    Map<String, String> deleteEntity(@PathVariable String pipelineId, @PathVariable String entity) {
        entities.delete(pipelineId, List.of(entity));
        return Map.of();
    }

    @Operation(summary = "Delete several entities, by id or name; their data stays in Redis")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/config/entities")
    Map<String, String> deleteEntities(@RequestBody EntityIds request, @PathVariable String pipelineId) {
        List<String> ids = request.entitiesId();
        if (ids == null) {
            throw Refusal.invalid("'entitiesId' is missing.", "Send {\"entitiesId\": [\"<id or name>\"]}.");
        }
        AuditNote.about("entities: " + String.join(", ", ids));
        entities.delete(pipelineId, ids);
        return Map.of();
    }

    record EntitiesRequest(
            @JsonSetter(nulls = Nulls.SET, contentNulls = Nulls.FAIL)
            @JsonDeserialize(as = BoundedEntities.class)
            @Nullable
            List<EntityRequest> entities) {
        List<EntityRequest> given() {
            if (entities == null) {
                throw Refusal.invalid(
                        "'entities' is missing.", "Send {\"entities\": [{\"table\": \"public.customers\"}]}.");
            }
            return entities;
        }

        /** Returns the id of each entity's group. It is empty for an entity that names none, and so stays where it is. */
        List<String> groupIds(GroupMembership groups) {
            try {
                return given().stream()
                        .map(entity -> entity.groupId().isEmpty()
                                ? ""
                                : groups.get(entity.groupId()).id())
                        .toList();
            } catch (ProblemException unknown) {
                throw Refusal.invalid(
                        unknown.problem().message(), unknown.problem().fix());
            }
        }

        List<EntityDraft> toDrafts(Pipeline pipeline) {
            List<EntityDraft> drafts = new ArrayList<>();
            for (EntityRequest entity : given()) {
                try {
                    drafts.add(entity.toDraft(pipeline));
                } catch (ProblemException refusal) {
                    String field = "entities[" + drafts.size() + "]";
                    Problem problem = refusal.problem();
                    throw problem.withMessage("In " + field + ": " + problem.message())
                            .at(field)
                            .exception(refusal);
                }
            }
            return drafts;
        }
    }

    /** Stops the parser at the limit, before a body of millions of tiny entities has filled the heap. */
    static final class BoundedEntities extends ArrayList<EntityRequest> {
        @Override
        public boolean add(EntityRequest entity) {
            Pipeline.checkEntityCount(size() + 1);
            return super.add(entity);
        }
    }

    record EntityIds(
            @JsonSetter(nulls = Nulls.SET) @Nullable List<String> entitiesId) {}

    record Validation(boolean valid, List<String> entities, List<String> warnings) {}

    record EntitiesView(List<EntityView> entities) {}

    record WrappedEntity(EntityView entity) {}
}
