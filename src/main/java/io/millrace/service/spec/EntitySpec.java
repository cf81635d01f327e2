package io.millrace.service.spec;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.problem.Refusal;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An entity as a user describes it, before it has been validated against the source.
 *
 * @param name empty for {@code schema.table}
 * @param route applies to all of the entity's targets, unless {@code routes} has any
 */
public record EntitySpec(
        @Schema(description = EntitySpec.TABLE, requiredMode = Schema.RequiredMode.REQUIRED)
        @JsonSetter(nulls = Nulls.FAIL)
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

        @JsonUnwrapped RouteSpec route,

        @Schema(description = "Where the targets differ: for each, its 'target' with its columns, keys and so on")
        List<RouteSpec> routes) {

    public static final String TABLE = "schema.table, or a pattern such as public.*";

    /** Reads the short form {@code entities: [film]}. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static EntitySpec ofTable(String table) {
        return of(table, "", "", false, List.of(RouteSpec.DEFAULT));
    }

    /** Makes a spec without the fields that only a document has. It needs at least one route. */
    public static EntitySpec of(
            String table, String name, String entityId, boolean snapshotOnly, List<RouteSpec> routes) {
        if (routes.isEmpty()) {
            throw Refusal.invalid("The entity for " + table + " names no target.", "Name each of its targets once.");
        }
        return new EntitySpec(
                table,
                name,
                entityId,
                false,
                snapshotOnly,
                null,
                null,
                routes.size() == 1 ? routes.get(0) : RouteSpec.DEFAULT,
                routes.size() == 1 ? List.of() : routes);
    }

    public EntitySpec withTable(String next) {
        return new EntitySpec(next, name, entityId, followNewTables, snapshotOnly, run, withSnapshot, route, routes);
    }

    public EntitySpec withRun(@Nullable Boolean next) {
        return new EntitySpec(table, name, entityId, followNewTables, snapshotOnly, next, withSnapshot, route, routes);
    }

    /** Returns the routes, whichever of the two ways they are written in. */
    public List<RouteSpec> allRoutes() {
        return routes.isEmpty() ? List.of(route) : routes;
    }

    /** Applies a step to each route. What the step refuses gets the field of its route. */
    public <T> List<T> eachRoute(Function<RouteSpec, T> step) {
        return routes.isEmpty() ? List.of(step.apply(route)) : Refusals.each("routes", routes, step);
    }

    public EntitySpec mapRoutes(UnaryOperator<RouteSpec> change) {
        List<RouteSpec> changed = eachRoute(change);
        return new EntitySpec(
                table,
                name,
                entityId,
                followNewTables,
                snapshotOnly,
                run,
                withSnapshot,
                routes.isEmpty() ? changed.get(0) : route,
                routes.isEmpty() ? routes : changed);
    }

    /** Refuses everything that is wrong whatever the source holds. */
    public void check() {
        Refusals.checkAll(this::checkTable, () -> eachRoute(RouteSpec::checked));
    }

    private void checkTable() {
        boolean pattern = TableSelector.parse(table).pattern();
        if (followNewTables && !pattern) {
            throw Refusal.invalid(
                            "It is for a pattern, and this is one table.", "Remove it, or write schema.* as the table.")
                    .at("followNewTables");
        }
        if (!routes.isEmpty() && (pattern || !route.equals(RouteSpec.DEFAULT))) {
            throw Refusal.invalid(
                            "It stands beside a pattern, or beside a field of a route, such as 'target' or 'exclude'.",
                            "Name one table, and move such fields into each of the routes.")
                    .at("routes");
        }
    }
}
