package io.millrace.sync.route;

import io.millrace.change.RowShape;
import io.millrace.change.TableSchema;
import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Route;
import io.millrace.target.Destination;
import io.millrace.transform.ColumnMapper;

/** One entity on one target, as the user wants it. */
public record Assignment(Entity entity, Route route, Destination destination, Recipe recipe) {
    public static Assignment of(Entity entity, Route route, Agent target) {
        Destination destination = Destination.of(entity, route, target);
        return new Assignment(entity, route, destination, Recipe.of(entity, route, destination));
    }

    public Key key() {
        return new Key(route.targetId(), entity.id());
    }

    public Intent intent() {
        return entity.intent();
    }

    public boolean appends() {
        return destination.appends();
    }

    /** Whether it is an error if the source's log cannot carry the table. */
    public boolean needsLog() {
        return intent().mode() == Intent.Mode.RUN && !entity.snapshotOnly();
    }

    public RowShape shapeOf(TableSchema table) {
        return new ColumnMapper(route.mapping(), table).shape();
    }

    /** Whether a copy that began under the other can go on under this. */
    public boolean continues(Assignment other) {
        return intent().isActive()
                && intent().request() == other.intent().request()
                && recipe.equals(other.recipe)
                && destination.settings().equals(other.destination.settings());
    }

    public record Key(String targetId, String entityId) {}
}
