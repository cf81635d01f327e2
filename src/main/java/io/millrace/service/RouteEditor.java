package io.millrace.service;

import io.millrace.model.change.Operation;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Refusal;
import io.millrace.service.validation.ColumnChoice;
import io.millrace.service.validation.EmbedDraft;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.Shaping;
import io.millrace.service.validation.TableSelector;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/** Changes one route of an entity at a time. Its embeds, and its routes to other targets, stay as they are. */
@Service
public final class RouteEditor {
    private final PipelineEditor editor;
    private final EntityValidator validator;

    RouteEditor(PipelineEditor editor, EntityValidator validator) {
        this.editor = editor;
        this.validator = validator;
    }

    /**
     * @param entityId empty for a new entity
     * @param columns null to keep the route's as they are saved
     */
    public record Revision(
            String entityId,
            String name,
            TableName table,
            boolean snapshotOnly,
            String targetId,
            EntityDraft.KeyDraft key,
            @Nullable ColumnChoice columns,
            String where,
            Map<String, String> computed,
            List<Output> outputs,
            Set<Operation> allowedOperations,
            Map<String, String> settings) {

        /** The entity with this route alone. */
        public EntityDraft toDraft(Pipeline pipeline) {
            Optional<Entity> entity = existing(pipeline);
            Agent target = pipeline.agent(targetId);
            List<EmbedDraft> embeds = entity.map(
                            found -> Shaping.of(routeOrOffer(found, target)).embeds())
                    .orElse(List.of());
            ColumnChoice choice = columns != null
                    ? columns
                    : entity.flatMap(found -> found.route(targetId).map(route -> ColumnChoice.spelledOut(found, route)))
                            .orElseThrow(() ->
                                    Refusal.conflict("The entity no longer goes to this target.", "Reload the page."));
            return new EntityDraft(
                    // Only the long form keeps saved columns, and never takes another entity's place by its name.
                    columns == null || entity.isEmpty() ? EntityDraft.Form.LONG : EntityDraft.Form.SHORT,
                    entity.map(Entity::id).orElse(""),
                    name,
                    TableSelector.exactly(entity.map(Entity::table).orElse(table)),
                    snapshotOnly,
                    List.of(new EntityDraft.RouteDraft(
                            List.of(targetId),
                            key,
                            choice,
                            new Shaping(where, computed, outputs, embeds),
                            allowedOperations,
                            settings)));
        }

        private Optional<Entity> existing(Pipeline pipeline) {
            return entityId.isEmpty() ? Optional.empty() : Optional.of(EntityService.find(pipeline, entityId));
        }
    }

    /** Where the entity has no route to that target, one like its first: what that keeps out of Redis stays out. */
    public static Route routeOrOffer(Entity entity, Agent target) {
        Route first = entity.routes().get(0);
        boolean mirrors = target.kind() == AgentKind.REDIS;
        return entity.route(target.id())
                .orElseGet(() -> new Route(
                        target.id(),
                        first.naming(),
                        mirrors ? first.mapping() : first.mapping().withEmbeds(List.of()),
                        first.allowedOperations(),
                        Settings.NONE,
                        mirrors ? first.outputs() : List.of()));
    }

    /** @param mayCopy whether the user has agreed to the copy that the change brings about */
    public Entity save(String pipelineId, Revision revision, boolean mayCopy) {
        Pipeline saved = editor.edit(
                pipelineId, pipeline -> RecopyForecast.agreed(pipeline, revised(pipeline, revision), mayCopy));
        return revision.existing(saved)
                .orElse(saved.entities().get(saved.entities().size() - 1));
    }

    /** Gives each entity a route to that target. */
    public void sendAllTo(String pipelineId, String targetId) {
        editor.edit(pipelineId, pipeline -> {
            Agent target = pipeline.agent(targetId);
            List<EntityDraft> drafts = pipeline.entities().stream()
                    .filter(entity -> entity.route(targetId).isEmpty())
                    .map(entity -> {
                        Route offer = routeOrOffer(entity, target);
                        return asSaved(entity, Stream.of(draftOf(offer, ColumnChoice.of(offer.mapping()))));
                    })
                    .toList();
            return validator.plan(pipeline, drafts).pipeline();
        });
    }

    /** What it wrote stays in Redis. */
    public void removeRoute(String pipelineId, String entityId, String targetId) {
        editor.edit(pipelineId, pipeline -> {
            Entity entity = EntityService.find(pipeline, entityId);
            List<Route> left = entity.routes().stream()
                    .filter(route -> !route.targetId().equals(targetId))
                    .toList();
            if (left.isEmpty()) {
                throw Refusal.conflict("This is the entity's only target.", "Delete the entity instead.");
            }
            return pipeline.replacing(entity.withRoutes(left));
        });
    }

    private Pipeline revised(Pipeline pipeline, Revision revision) {
        EntityPlan plan = validator.plan(pipeline, List.of(revision.toDraft(pipeline)));
        Entity planned = plan.entities().get(0);
        Optional<Entity> before = revision.existing(pipeline);
        boolean keepsName =
                before.filter(entity -> entity.name().equals(planned.name())).isPresent();
        if (!keepsName
                && pipeline.entities().stream().anyMatch(other -> other.name().equals(planned.name()))) {
            throw Refusal.conflict(
                    "Another entity is named " + Refusal.quote(planned.name()) + ".", "Choose another name.");
        }
        if (before.isEmpty()) {
            return plan.pipeline();
        }
        Map<String, Route> routes = new LinkedHashMap<>();
        Stream.concat(before.get().routes().stream(), planned.routes().stream())
                .forEach(route -> routes.put(route.targetId(), route));
        Entity whole = planned.withRoutes(List.copyOf(routes.values()));
        Pipeline after = pipeline.replacing(whole);
        // Routes that were only copied have yet to show that they can be followed.
        return before.get().snapshotOnly() && !whole.snapshotOnly()
                ? validator.plan(after, List.of(asSaved(whole))).pipeline()
                : after;
    }

    /** What gives the same entity again. */
    public static EntityDraft asSaved(Entity entity) {
        return asSaved(entity, Stream.empty());
    }

    private static EntityDraft asSaved(Entity entity, Stream<EntityDraft.RouteDraft> more) {
        return new EntityDraft(
                EntityDraft.Form.LONG,
                entity.id(),
                entity.name(),
                TableSelector.exactly(entity.table()),
                entity.snapshotOnly(),
                Stream.concat(
                                entity.routes().stream()
                                        .map(route -> draftOf(route, ColumnChoice.spelledOut(entity, route))),
                                more)
                        .toList());
    }

    private static EntityDraft.RouteDraft draftOf(Route route, ColumnChoice columns) {
        KeyNaming naming = route.naming();
        return new EntityDraft.RouteDraft(
                List.of(route.targetId()),
                new EntityDraft.KeyDraft(
                        naming.scope(), naming.collection(), naming.prefix(), naming.suffix(), naming.separator()),
                columns,
                Shaping.of(route),
                route.allowedOperations(),
                route.settings().texts());
    }
}
