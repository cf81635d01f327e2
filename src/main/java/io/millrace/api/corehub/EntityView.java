package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.api.corehub.DiscoveryController.TableView;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Entity.SavedColumn;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.spec.ContentSpec;
import io.millrace.service.spec.RouteSpec;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An entity in Core Hub's long form, with the older fields beside the newer. Sent back, it changes nothing. */
record EntityView(String entityId, String entityName, String groupId, int orderIndex, List<Side> agentEntities) {
    static List<EntityView> allOf(Pipeline pipeline, GroupMembership membership) {
        List<EntityView> views = new ArrayList<>();
        pipeline.entities().forEach(entity -> views.add(of(pipeline, membership, entity, views.size())));
        return views;
    }

    static EntityView of(Pipeline pipeline, GroupMembership membership, Entity entity, int orderIndex) {
        List<Side> sides = new ArrayList<>();
        sides.add(source(pipeline, entity));
        entity.routes().forEach(route -> sides.add(target(pipeline, entity, route)));
        return new EntityView(entity.id(), entity.name(), membership.groupIdOf(entity.id()), orderIndex, sides);
    }

    private static Side source(Pipeline pipeline, Entity entity) {
        // Where the targets' keys differ, each has its own in keyMapping. The source then shows none if a target is
        // keyless, because that one would inherit them when the entity is sent back.
        List<String> keys = entity.routes().stream()
                        .anyMatch(route -> route.mapping().keys().isEmpty())
                ? List.of()
                : RouteSpec.spelledOut(entity, entity.routes().get(0)).key().keys();
        List<SideColumn> columns = new ArrayList<>();
        for (SavedColumn saved : entity.savedColumns()) {
            Column column = saved.column();
            columns.add(SideColumn.of(
                    column.name(), columns.size(), column.sourceType(), keys.contains(column.name()), saved));
        }
        String agentId = pipeline.source().orElseThrow().id();
        return new Side(
                "SingleTable",
                agentId,
                sideId(entity, agentId),
                new SideType("Source", entity.snapshotOnly(), null, null),
                TableView.of(entity.table()),
                null,
                null,
                columns,
                columns.stream().filter(SideColumn::isPK).toList(),
                new ShownProperties(ContentSpec.NONE, Map.of()),
                Map.of(entity.table().toString(), Map.of()));
    }

    private static Side target(Pipeline pipeline, Entity entity, Route route) {
        RouteSpec spec = RouteSpec.spelledOut(entity, route);
        Map<String, SavedColumn> byName = entity.savedColumns().stream()
                .collect(Collectors.toMap(saved -> saved.column().name(), Function.identity()));
        KeyNaming naming = route.naming();
        long tableId = CoreHubFormat.idOf(entity.table().toString());
        long objectId = CoreHubFormat.idOf(naming.scope() + "." + naming.collection());
        List<SideColumn> columns = new ArrayList<>();
        List<MatrixEntry> matrix = new ArrayList<>();
        for (String name : spec.selection().kept()) {
            SavedColumn saved = Objects.requireNonNull(byName.get(name));
            SideColumn column = SideColumn.of(
                    spec.selection().rename().getOrDefault(name, name),
                    columns.size(),
                    NodeInfo.redisName(saved.column().type()),
                    spec.key().keys().contains(name),
                    saved);
            columns.add(column);
            long from = CoreHubFormat.idOf(name);
            matrix.add(new MatrixEntry(tableId, objectId, List.of(from), List.of(column.id()), from, column.id()));
        }
        return new Side(
                "NoSqlEntity",
                route.targetId(),
                sideId(entity, route.targetId()),
                new SideType(
                        "Target",
                        null,
                        route.allowedOperations().stream().sorted().toList(),
                        matrix),
                null,
                new EntityObject(objectId, naming.scope(), naming.collection()),
                new KeyMapping(
                        naming.prefix(),
                        naming.suffix(),
                        naming.separator(),
                        spec.key().keys().stream().map(CoreHubFormat::idOf).toList()),
                columns,
                columns.stream().filter(SideColumn::isPK).toList(),
                new ShownProperties(
                        spec.content(),
                        CoreHubSettings.show(
                                route.settings(),
                                pipeline.agent(route.targetId()).kind())),
                Map.of(entity.table().toString(), Map.of()));
    }

    private static String sideId(Entity entity, String agentId) {
        return HexFormat.of().toHexDigits((int) CoreHubFormat.idOf(entity.id() + agentId));
    }

    record Side(
            String type,
            String agentId,
            String agentEntityId,
            SideType entityType,
            @Nullable TableView table,
            @Nullable EntityObject entityObject,
            @Nullable KeyMapping keyMapping,
            List<SideColumn> columns,
            List<SideColumn> keys,
            @Schema(implementation = Map.class) ShownProperties customProperties,
            Map<String, Map<String, String>> tablesProperties) {}

    record ShownProperties(
            @JsonUnwrapped ContentSpec content,
            @JsonAnyGetter Map<String, Object> settings) {}

    record SideType(
            String type,
            @Nullable Boolean snapshotOnly,
            @Nullable List<Operation> allowedOperations,
            @Nullable List<MatrixEntry> columnsMappingMatrix) {}

    record EntityObject(long id, String scope, String collection) {}

    record KeyMapping(String prefix, String suffix, String separator, List<Long> keys) {}

    record SideColumn(
            long id, String name, int position, String dataType, String type, boolean isPK, boolean isNullable) {
        static SideColumn of(String name, int index, String type, boolean key, SavedColumn saved) {
            return new SideColumn(CoreHubFormat.idOf(name), name, index + 1, type, type, key, saved.nullable());
        }
    }

    record MatrixEntry(
            long sourceTableObjectId,
            long targetTableObjectId,
            List<Long> sourceColumnIds,
            List<Long> targetColumnIds,
            long sourceColumnId,
            long targetColumnId) {}
}
