package io.millrace.service.validation;

import io.millrace.model.change.TableName;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.TableSelector;

/** A request to save an entity: what the user describes, and how that relates to the entities that are saved. */
public record EntityDraft(Form form, EntitySpec spec) {

    public EntityDraft {
        spec.check();
    }

    TableSelector table() {
        return TableSelector.parse(spec.table());
    }

    EntityDraft withTable(String table) {
        return new EntityDraft(form, spec.withTable(table));
    }

    /** Makes the draft name exactly one table, which leaves no new tables to follow. */
    EntityDraft withExactTable(TableName table) {
        return new EntityDraft(
                form,
                EntitySpec.of(
                        TableSelector.written(table),
                        spec.name(),
                        spec.entityId(),
                        spec.snapshotOnly(),
                        spec.allRoutes()));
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
