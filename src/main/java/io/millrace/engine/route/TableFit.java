package io.millrace.engine.route;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.RowData;
import io.millrace.redis.Destination;
import io.millrace.source.Catalog;
import io.millrace.source.Snapshot;
import java.util.List;
import java.util.stream.Stream;

/**
 * Checks that a table's changes can still be followed by an entity's key. The table may have been altered since the
 * entity was saved.
 */
public final class TableFit {
    private TableFit() {}

    public static boolean hasUniqueKey(Table table, RowShape shape) {
        return table.isUnique(keyColumns(shape));
    }

    /** Searches the rows for a repeated key, unless an index rules that out. */
    public static void requireUniqueRows(Snapshot.TableCopy copy, RowShape shape, RoutePart routePart) {
        if (shape.keys().isEmpty() || hasUniqueKey(copy.table(), shape)) {
            return;
        }
        try {
            copy.requireUnique(keyColumns(shape));
        } catch (ProblemException failure) {
            if (routePart.quotesKey() || shape.keys().stream().allMatch(key -> shape.writes(key.cell()))) {
                throw failure;
            }
            Problem problem = failure.problem();
            throw problem.withMessage(RowData.hide(problem.message())).exception();
        }
    }

    public static void require(Table table, RowShape shape, Destination destination, Catalog catalog) {
        require(table, shape, destination.oldValuesNeeded(shape), catalog);
    }

    /**
     * Throws unless the key is unique and the log carries the old values that a delete needs.
     *
     * @param oldValues the fields that the log must carry for a deleted row, besides its key
     */
    public static void require(Table table, RowShape shape, List<RowShape.Field> oldValues, Catalog catalog) {
        List<Column> keys = keyColumns(shape);
        String subject = "The key " + keys.stream().map(Column::name).toList() + " of "
                + table.schema().name();
        if (!keys.isEmpty() && !hasUniqueKey(table, shape)) {
            throw new Problem(
                            Problem.Code.SOURCE_TABLE,
                            subject
                                    + " has neither a primary key nor a unique, non-null, non-deferrable index, so two rows could share it.",
                            Fix.of(
                                    "Add such an index, or save the entity with another key. To copy it once, {}.",
                                    action(Action.COPY_ONCE)))
                    .exception();
        }
        List<Column> needed = Stream.concat(
                        table.identifying(keys).stream(),
                        oldValues.stream()
                                .map(RowShape.Field::column)
                                .filter(table.schema().columns()::contains))
                .distinct()
                .toList();
        if (!table.oldValues().containsAll(needed)) {
            throw new Problem(
                            Problem.Code.SOURCE_TABLE,
                            "The old values of "
                                    + needed.stream().map(Column::name).toList() + " are not logged when a row of "
                                    + table.schema().name() + " is deleted.",
                            Fix.run("Run:", catalog.howToLogOldValues(table, needed)))
                    .exception();
        }
    }

    /**
     * Returns the problem of an insert-only stream that uses generated columns which the log lacks. Reading them from
     * the source could give a later value, and no later change would correct the event.
     */
    public static Problem unloggedInEvents(Problem.Code code, TableName table, List<Column> generated) {
        return new Problem(
                code,
                "The log lacks the generated columns "
                        + generated.stream().map(Column::name).toList() + " of " + table
                        + ", so an event could get a later value.",
                "Exclude them. A computed value can give the same from the other columns.");
    }

    public static List<Column> keyColumns(RowShape shape) {
        return shape.keys().stream().map(RowShape.Field::column).toList();
    }
}
