package io.millrace.engine.delivery;

import io.millrace.engine.route.RowWriter;
import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.redis.Encoder;
import java.util.List;

/** One route's way to write the changes of one schema. */
record RouteWriter(RunningRoute route, TableSchema schema, RowWriter rowWriter) {

    RowShape shape() {
        return rowWriter.shaper().shape();
    }

    Encoder encoder() {
        return rowWriter.encoder();
    }

    boolean movesKey(Change change) {
        return change.operation() == Operation.UPDATE && shape().movesKey(change);
    }

    /** A document that the log left out counts too: it is the very thing that changed. */
    boolean hasUnloggedField() {
        return shape().spreads()
                || shape().fields().stream().anyMatch(field -> !field.column().logged());
    }

    /** Whether the log says which row it is. It stops doing so when someone changes the table's key or replica identity. */
    boolean knowsKey(Change change) {
        Row row = change.operation() == Operation.DELETE ? change.before() : change.after();
        List<RowShape.Field> keys = shape().keys();
        for (int i = 0; i < keys.size(); i++) {
            if (!row.isPresent() || row.isUnchanged(keys.get(i).cell())) {
                return false;
            }
        }
        return true;
    }

    /** Whether the source cannot be asked for the change's new row. It can be asked for one with NULL in its key. */
    boolean hasUnreadableKey(Change change) {
        Row row = change.after();
        return row.isPresent() && shape().keys().stream().anyMatch(key -> row.isUnreadable(key.cell()));
    }

    List<Integer> keyCells() {
        return shape().keys().stream().map(RowShape.Field::cell).toList();
    }
}
