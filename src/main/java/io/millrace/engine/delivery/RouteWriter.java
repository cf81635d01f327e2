package io.millrace.engine.delivery;

import io.millrace.engine.route.RowWriter;
import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.redis.Encoder;
import java.util.List;

/** The {@link RowWriter} that one route uses for changes of one table schema, with checks on those changes' keys. */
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

    /**
     * Returns whether the log may omit a field even though it changed. That holds for a column that is never logged,
     * and for a document whose members are spread into fields.
     */
    boolean hasUnloggedField() {
        return shape().spreads()
                || shape().fields().stream().anyMatch(field -> !field.column().logged());
    }

    /**
     * Returns whether the change carries its row's key. The log stops carrying it when someone changes the table's key
     * or replica identity.
     */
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

    /**
     * Returns whether the new row's key is unreadable, so that the source cannot be asked for the row. A NULL in the
     * key does not prevent that.
     */
    boolean hasUnreadableKey(Change change) {
        Row row = change.after();
        return row.isPresent() && shape().keys().stream().anyMatch(key -> row.isUnreadable(key.cell()));
    }

    List<Integer> keyCells() {
        return shape().keys().stream().map(RowShape.Field::cell).toList();
    }
}
