package io.millrace.sync.route;

import io.millrace.change.Change;
import io.millrace.change.Operation;
import io.millrace.change.Row;
import io.millrace.change.RowShape;
import io.millrace.change.TableSchema;
import io.millrace.pipeline.Setting;
import io.millrace.transform.ExpressionException;
import io.millrace.transform.RowTransform;
import io.millrace.transform.Transforms;
import org.jspecify.annotations.Nullable;

/**
 * The one way from a source's rows to a route's, for copies, changes and verify alike. A row that the filter drops, or that
 * is put aside because an expression failed on it, does not exist as far as Redis is concerned. It serves one thread.
 */
public final class Shaper {
    private final RowTransform transform;
    private final int sourceCells;
    private final int[] inputCells;
    private final boolean putsAside;
    /** Where updates are left out, a mirror may hold a row that has stopped matching since. */
    private final boolean trustsOldRows;

    public Shaper(Assignment assignment, TableSchema schema, Transforms transforms) {
        transform = transforms.of(assignment.route().mapping(), schema);
        sourceCells = schema.columns().size();
        inputCells = transform.inputCells();
        trustsOldRows =
                assignment.appends() || assignment.route().allowedOperations().contains(Operation.UPDATE);
        putsAside = assignment.destination().settings().get(Setting.ON_EXPRESSION_ERROR)
                == Setting.OnExpressionError.DEAD_LETTER;
    }

    public RowShape shape() {
        return transform.shape();
    }

    /** The shape of a row that has not been shaped. */
    public RowShape sourceShape() {
        RowShape shape = shape();
        return new RowShape(
                shape.fields().stream()
                        .filter(field -> field.cell() < sourceCells)
                        .toList(),
                shape.keys());
    }

    /** Whether the log left out a value that an expression reads. */
    public boolean lacksInputs(Row row) {
        for (int cell : inputCells) {
            if (row.isPresent() && row.isUnchanged(cell)) {
                return true;
            }
        }
        return false;
    }

    /** False only if the filter drops that row. It reads no embedded field, so the row need not have them yet. */
    public boolean mayKeep(Row row) {
        try {
            return !transform.canJudge(row) || transform.matches(row);
        } catch (ExpressionException failure) {
            return true;
        }
    }

    /** {@link Row#NONE} if Redis is not to have it. Throws if an expression fails and such rows are not put aside. */
    public Row row(Row row, Aside aside) {
        if (transform.isIdentity()) {
            return row;
        }
        try {
            return transform.canJudge(row) && transform.matches(row) ? transform.apply(row) : Row.NONE;
        } catch (ExpressionException failure) {
            if (!putsAside) {
                throw failure;
            }
            aside.put(row, failure);
            return Row.NONE;
        }
    }

    /** Null if it is nothing to Redis. An update that enters the filter is an insert, and one that leaves it a delete. */
    public @Nullable Change change(Change change, Aside aside) {
        if (transform.isIdentity() || change.operation() == Operation.TRUNCATE) {
            return change;
        }
        Row after = change.after().isPresent() ? row(change.after(), aside) : Row.NONE;
        Row old = change.operation() == Operation.INSERT ? Row.NONE : oldRow(change);
        if (!mayBeInRedis(old)) {
            return after.isPresent() ? as(Operation.INSERT, change, Row.NONE, after) : null;
        }
        if (!after.isPresent()) {
            return as(Operation.DELETE, change, computedIfPossible(old), Row.NONE);
        }
        return as(Operation.UPDATE, change, computedIfPossible(change.before()), after);
    }

    /** With its computed cells, each unchanged where it cannot be had. */
    public Row computedIfPossible(Row row) {
        try {
            return transform.apply(row);
        } catch (ExpressionException failure) {
            Row.Builder padded = new Row.Builder().copyAll(row);
            shape().fields().stream()
                    .filter(field -> field.cell() >= sourceCells)
                    .forEach(field -> padded.addUnchanged());
            return padded.build();
        }
    }

    /** Without the old values, it may: deleting or overwriting what is not there does no harm. */
    private boolean mayBeInRedis(Row old) {
        try {
            return old.isPresent() && (!trustsOldRows || !transform.canJudge(old) || transform.matches(old));
        } catch (ExpressionException failure) {
            return !putsAside;
        }
    }

    /** What is known of the old row. A key cell that the log left out is the same as in the new one. */
    private Row oldRow(Change change) {
        Row before = change.before();
        if (change.operation() == Operation.DELETE || (before.isPresent() && !before.hasUnchanged())) {
            return before;
        }
        Row.Builder old = new Row.Builder();
        for (int cell = 0; cell < sourceCells; cell++) {
            if (before.isPresent() && !before.isUnchanged(cell)) {
                old.copy(before, cell);
            } else if (isKey(cell)) {
                old.copy(change.after(), cell);
            } else {
                old.addUnchanged();
            }
        }
        return old.build();
    }

    private boolean isKey(int cell) {
        for (RowShape.Field key : shape().keys()) {
            if (key.cell() == cell) {
                return true;
            }
        }
        return false;
    }

    private static Change as(Operation operation, Change change, Row before, Row after) {
        return new Change(operation, change.schema(), change.position(), change.transaction(), before, after);
    }

    /** Takes the rows on which an expression failed. */
    @FunctionalInterface
    public interface Aside {
        Aside NOWHERE = (row, failure) -> {};

        void put(Row row, ExpressionException failure);
    }
}
