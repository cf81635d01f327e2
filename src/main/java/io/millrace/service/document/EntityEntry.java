package io.millrace.service.document;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.service.document.text.Grammar;
import io.millrace.service.document.text.Spot;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.TableSelector;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An entity in the API's short form, with what only a document says of it. */
record EntityEntry(
        @Schema(
                description = "schema.table, or a pattern such as public.*",
                requiredMode = Schema.RequiredMode.REQUIRED)
        String table,

        String name,

        @Schema(description = "An id of your own, by which the entity is known in place of its name")
        String entityId,

        @Schema(description = "The pattern also takes the tables that are made later")
        boolean followNewTables,

        boolean snapshotOnly,

        @Schema(description = "false holds this entity while the others run") @Nullable
        Boolean run,

        @Schema(description = "false makes its first start follow from now, without a copy") @Nullable
        Boolean withSnapshot,

        @JsonUnwrapped RouteEntry route,

        @Schema(description = "Where the targets differ: for each, its 'target' with its columns, keys and so on")
        List<RouteEntry> routes) {

    static final Grammar<EntityEntry> GRAMMAR = new Grammar<>(EntityEntry.class);

    EntityEntry withRun(@Nullable Boolean next) {
        return new EntityEntry(table, name, entityId, followNewTables, snapshotOnly, next, withSnapshot, route, routes);
    }

    String json() {
        return GRAMMAR.write(this).toString();
    }

    /** @param targetIds by name */
    EntityDraft toDraft(Map<String, String> targetIds, Spot spot) {
        TableSelector selector = spot.checking(() -> TableSelector.parse(table));
        if (followNewTables && !selector.pattern()) {
            throw spot.at("followNewTables")
                    .invalid(
                            "It is for a pattern, and this is one table.",
                            "Remove it, or write schema.* as the table.");
        }
        if (!routes.isEmpty() && (selector.pattern() || !route.equals(RouteEntry.DEFAULT))) {
            throw spot.at("routes")
                    .invalid(
                            "It stands beside a pattern, or beside a field of a route, such as 'target' or 'exclude'.",
                            "Name one table, and move such fields into each of the routes.");
        }
        return new EntityDraft(
                followNewTables ? EntityDraft.Form.OPEN : EntityDraft.Form.WHOLE,
                entityId,
                name,
                selector,
                snapshotOnly,
                routes.isEmpty()
                        ? List.of(route.toDraft(targetIds, spot))
                        : IntStream.range(0, routes.size())
                                .mapToObj(index -> routes.get(index)
                                        .toDraft(targetIds, spot.at("routes").at(index)))
                                .toList());
    }
}
