package io.millrace.service.validation;

import io.millrace.model.change.Operation;
import io.millrace.model.change.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An entity as a user asked for it, before it has been held against the source.
 *
 * @param id the entity to update; may be empty
 * @param name empty for {@code schema.table}
 */
public record EntityDraft(
        Form form, String id, String name, TableSelector table, boolean snapshotOnly, List<RouteDraft> routes) {
    EntityDraft ofTable(TableName exactly) {
        return new EntityDraft(form, id, name, TableSelector.exactly(exactly), snapshotOnly, routes);
    }

    /** For a draft in the short form, which has one route for all of its targets. */
    EntityDraft towards(List<String> targets) {
        RouteDraft route = routes.get(0);
        RouteDraft narrowed = new RouteDraft(
                targets, route.key(), route.columns(), route.shaping(), route.allowedOperations(), route.settings());
        return new EntityDraft(form, id, name, table, snapshotOnly, List.of(narrowed));
    }

    public enum Form {
        /** Says only what differs from the defaults. Without an id, a known name updates. */
        SHORT,
        /** Spells everything out, as entities are shown. Only a known id updates. */
        LONG,
        /** As the short form, but nothing is inherited from a saved entity. An id that is unknown becomes the alias. */
        WHOLE,
        /** As {@link #WHOLE}, for a pattern whose tables may not exist yet. */
        OPEN;

        boolean isWhole() {
            return this == WHOLE || this == OPEN;
        }
    }

    /**
     * @param targets ids or tags; none for all of the pipeline's
     * @param settings each applies to those of the targets that take it
     */
    public record RouteDraft(
            List<String> targets,
            KeyDraft key,
            ColumnChoice columns,
            Shaping shaping,
            Set<Operation> allowedOperations,
            Map<String, String> settings) {}

    /** A null scope or collection is the table's schema or name. */
    public record KeyDraft(
            @Nullable String scope, @Nullable String collection, String prefix, String suffix, String separator) {}
}
