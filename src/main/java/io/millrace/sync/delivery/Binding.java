package io.millrace.sync.delivery;

import io.millrace.change.Change;
import io.millrace.change.Operation;
import io.millrace.change.Row;
import io.millrace.change.RowShape;
import io.millrace.change.TableSchema;
import io.millrace.target.Encoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One route's way to write the rows of one schema. */
record Binding(RouteRun route, TableSchema schema, RowShape shape, Encoder encoder) {

    /** The first field whose value the log did not send; null if the row is whole. */
    RowShape.@Nullable Field firstUnchanged(Change change) {
        Row row = change.after();
        if (row.hasUnchanged()) {
            for (RowShape.Field field : shape.fields()) {
                if (row.isUnchanged(field.cell())) {
                    return field;
                }
            }
        }
        return null;
    }

    boolean movesKey(Change change) {
        return change.operation() == Operation.UPDATE && shape.movesKey(change);
    }

    boolean hasUnloggedField() {
        return shape.fields().stream().anyMatch(field -> !field.column().logged());
    }

    /** Whether the log says which row was deleted. It stops doing so when someone changes the table's replica identity. */
    boolean knowsOldKey(Change delete) {
        Row before = delete.before();
        for (RowShape.Field key : shape.keys()) {
            if (!before.isPresent() || !before.hasValue(key.cell())) {
                return false;
            }
        }
        return true;
    }

    List<Integer> keyCells() {
        return shape.keys().stream().map(RowShape.Field::cell).toList();
    }
}
