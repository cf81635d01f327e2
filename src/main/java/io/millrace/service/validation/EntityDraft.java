package io.millrace.service.validation;

import io.millrace.model.change.TableName;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.TableSelector;
import java.util.Set;

/**
 * A request to save an entity: what the user describes, and how that relates to the entities that are saved.
 *
 * @param lastExclusions for a document, each {@code exclude} that the one before it had in its entries for this table
 */
public record EntityDraft(Form form, EntitySpec spec, Set<Set<String>> lastExclusions) {

    public EntityDraft {
        spec.check();
    }

    public EntityDraft(Form form, EntitySpec spec) {
        this(form, spec, Set.of());
    }

    public EntityDraft after(Set<Set<String>> exclusions) {
        return new EntityDraft(form, spec, exclusions);
    }

    EntityDraft withSpec(EntitySpec next) {
        return new EntityDraft(form, next, lastExclusions);
    }

    TableSelector table() {
        return TableSelector.parse(spec.table());
    }

    EntityDraft withTable(String table) {
        return withSpec(spec.withTable(table));
    }

    /** Makes the draft name exactly one table, which leaves no new tables to follow. */
    EntityDraft withExactTable(TableName table) {
        return withSpec(EntitySpec.of(
                TableSelector.written(table), spec.name(), spec.entityId(), spec.snapshotOnly(), spec.allRoutes()));
    }

    public enum Form {
        /** The API's short form. Without an id, a known name updates. A pattern inherits what it leaves out. */
        SHORT,
        /** Core Hub's long form, which spells everything out as entities are shown. Only a known id updates. */
        LONG,
        /** As the short form, but nothing is inherited from a saved entity, and an unknown id becomes the alias. */
        DOCUMENT
    }
}
