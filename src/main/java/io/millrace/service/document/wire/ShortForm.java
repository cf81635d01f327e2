package io.millrace.service.document.wire;

import io.millrace.model.change.Operation;
import io.millrace.model.problem.Refusal;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the short form's fields mean where they are left out, empty or unknown. */
public final class ShortForm {
    /** The name of the record component that gathers a request's undeclared fields. */
    private static final String OTHERS = "others";

    private ShortForm() {}

    /** @param allowed null for all */
    public static Set<Operation> operations(@Nullable List<Operation> allowed) {
        if (allowed != null && allowed.isEmpty()) {
            throw Refusal.invalid(
                    "'allowedOperations' is empty.", "Leave it out to allow all. To copy only, set snapshotOnly.");
        }
        return allowed == null ? Set.of(Operation.values()) : Set.copyOf(allowed);
    }

    /** @param columns null for all */
    public static List<String> kept(@Nullable List<String> columns) {
        if (columns != null && columns.isEmpty()) {
            throw Refusal.invalid("'columns' is empty.", "Name the columns to keep, or leave it out to keep all.");
        }
        return columns == null ? List.of() : columns;
    }

    public static List<String> fieldsOf(Class<? extends Record> request) {
        return Arrays.stream(request.getRecordComponents())
                .map(RecordComponent::getName)
                .filter(name -> !name.equals(OTHERS))
                .toList();
    }

    public static void refuseUnknown(Collection<String> others, String where, Collection<String> known) {
        for (String name : others) {
            throw Refusal.invalid(where + " has no field " + Refusal.quote(name) + ".", Refusal.suggest(name, known));
        }
    }
}
