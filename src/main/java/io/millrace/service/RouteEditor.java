package io.millrace.service;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.ContentSpec;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.RouteSpec;
import io.millrace.service.spec.TableSelector;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import io.millrace.service.validation.EntityValidator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.stereotype.Service;

/** Changes one route of an entity at a time. The entity's embeds and its routes to other targets stay as they are. */
@Service
public final class RouteEditor {
    private final PipelineEditor editor;
    private final EntityValidator validator;

    RouteEditor(PipelineEditor editor, EntityValidator validator) {
        this.editor = editor;
        this.validator = validator;
    }

    /**
     * An edit of one route.
     *
     * @param spec has that one route, with its target's id, and no {@code entityId} for a new entity
     * @param keepsColumns whether the route's columns stay as they are saved, whatever the spec says of them
     */
    public record Revision(EntitySpec spec, boolean keepsColumns) {

        /** Returns the entity with this route alone. */
        public EntityDraft toDraft(Pipeline pipeline) {
            Optional<Entity> entity = existing(pipeline);
            Agent target = pipeline.agent(spec.route().target().get(0));
            RouteSpec route = spec.route()
                    .withContent(spec.route()
                            .content()
                            .withEmbed(entity.map(found -> ContentSpec.of(routeOrOffer(found, target))
                                            .embed())
                                    .orElse(List.of())));
            if (keepsColumns) {
                RouteSpec saved = entity.flatMap(
                                found -> found.route(target.id()).map(each -> RouteSpec.spelledOut(found, each)))
                        .orElseThrow(() ->
                                Refusal.conflict("The entity no longer goes to this target.", "Reload the page."));
                route = route.withColumns(saved.selection(), saved.key().keys());
            }
            return new EntityDraft(
                    // Only the long form keeps saved columns, and never takes another entity's place by its name.
                    keepsColumns || entity.isEmpty() ? EntityDraft.Form.LONG : EntityDraft.Form.SHORT,
                    EntitySpec.of(
                            TableSelector.written(entity.map(Entity::table)
                                    .orElseGet(() ->
                                            TableSelector.parse(spec.table()).name())),
                            spec.name(),
                            entity.map(Entity::id).orElse(""),
                            spec.snapshotOnly(),
                            List.of(route)));
        }

        private Optional<Entity> existing(Pipeline pipeline) {
            return spec.entityId().isEmpty()
                    ? Optional.empty()
                    : Optional.of(EntityService.find(pipeline, spec.entityId()));
        }
    }

    /**
     * Returns the entity's route to the target. If it has none, this proposes one like its first, so that the columns
     * and rows which that route keeps out of Redis stay out.
     */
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
                    .map(entity ->
                            asSaved(entity, Stream.of(RouteSpec.of(entity.table(), routeOrOffer(entity, target)))))
                    .toList();
            return validator.plan(pipeline, drafts).pipeline();
        });
    }

    /** Removes a route. What the route wrote stays in Redis. */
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
        // The other routes were only copied so far, and must now be validated for following changes.
        return before.get().snapshotOnly() && !whole.snapshotOnly()
                ? validator.plan(after, List.of(asSaved(whole))).pipeline()
                : after;
    }

    /** Returns a draft that gives the same entity again. */
    public static EntityDraft asSaved(Entity entity) {
        return asSaved(entity, Stream.empty());
    }

    private static EntityDraft asSaved(Entity entity, Stream<RouteSpec> more) {
        List<RouteSpec> routes = Stream.concat(
                        entity.routes().stream().map(route -> RouteSpec.spelledOut(entity, route)), more)
                .toList();
        return new EntityDraft(
                EntityDraft.Form.LONG,
                EntitySpec.of(
                        TableSelector.written(entity.table()),
                        entity.name(),
                        entity.id(),
                        entity.snapshotOnly(),
                        routes));
    }
}
