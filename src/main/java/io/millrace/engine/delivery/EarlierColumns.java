package io.millrace.engine.delivery;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Change;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.ProblemException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Brings changes that were logged under other columns into those of a mirror's new copy. Only the key is taken from the
 * log, so the other values are read from the source.
 *
 * @param cells for each of the copy's columns, its cell in the logged rows; -1 unless it is part of the key
 */
record EarlierColumns(TableSchema logged, TableSchema copied, List<Integer> cells) {
    /** Returns nothing if the logged rows do not have the copy's key. */
    static Optional<EarlierColumns> of(RoutePart routePart, TableSchema logged, TableSchema copied) {
        List<RowShape.Field> keys = routePart.shapeOf(copied).keys();
        List<RowShape.Field> loggedKeys;
        try {
            loggedKeys = routePart.shapeOf(logged).keys();
        } catch (ProblemException unfit) {
            return Optional.empty();
        }
        List<Integer> cells =
                new ArrayList<>(Collections.nCopies(copied.columns().size(), -1));
        for (int i = 0; i < keys.size(); i++) {
            if (keys.size() != loggedKeys.size()
                    || !keys.get(i).column().equals(loggedKeys.get(i).column())) {
                return Optional.empty();
            }
            cells.set(keys.get(i).cell(), loggedKeys.get(i).cell());
        }
        return Optional.of(new EarlierColumns(logged, copied, cells));
    }

    Change convert(Change change) {
        return new Change(
                change.operation(),
                copied,
                change.position(),
                change.transaction(),
                convert(change.before()),
                convert(change.after()),
                change.audience());
    }

    private Row convert(Row row) {
        if (!row.isPresent()) {
            return row;
        }
        Row.Builder converted = new Row.Builder();
        for (int cell : cells) {
            if (cell < 0) {
                converted.addUnchanged();
            } else {
                converted.copy(row, cell);
            }
        }
        return converted.build();
    }
}
