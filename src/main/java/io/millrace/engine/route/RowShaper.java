package io.millrace.engine.route;

import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.Destination;
import io.millrace.transform.BadRowException;
import io.millrace.transform.RowTransform;
import io.millrace.transform.Transforms;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The one way from a source's rows to a route's, for copies, changes and verify alike. A row that the filter drops, or that
 * is put aside as a {@linkplain BadRowException bad row}, does not exist as far as Redis is concerned. It serves one thread.
 */
public final class RowShaper {
    private final RowTransform transform;
    private final int sourceCells;
    private final int[] inputCells;
    private final boolean usesDeadLetters;
    private final Destination destination;
    private final boolean appends;
    /** Where updates are left out, a mirror may hold a row that has stopped matching since. */
    private final boolean trustsOldRows;

    public RowShaper(RoutePart routePart, TableSchema schema, Transforms transforms) {
        transform = transforms.of(routePart.route().mapping(), schema, routePart.quotesKey());
        destination = routePart.destination();
        appends = routePart.appends();
        sourceCells = schema.columns().size();
        inputCells = transform.inputCells();
        trustsOldRows =
                routePart.appends() || routePart.route().allowedOperations().contains(Operation.UPDATE);
        usesDeadLetters = routePart.destination().settings().get(Setting.ON_EXPRESSION_ERROR)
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

    /** The generated columns that the new row lacks, and that an expression reads or an appended entry shows. */
    public List<Column> missingGenerated(Change change) {
        List<RowShape.Field> written = destination.isStream() ? shape().fields() : destination.fieldsOfOutputs(shape());
        return IntStream.concat(IntStream.of(inputCells), written.stream().mapToInt(RowShape.Field::cell))
                .filter(cell -> cell < sourceCells && change.after().isUnchanged(cell))
                .distinct()
                .mapToObj(change.schema().columns()::get)
                .filter(column -> !column.logged())
                .toList();
    }

    /** False only if the filter drops that row. It reads no embedded field, so the row need not have them yet. */
    public boolean mayKeep(Row row) {
        try {
            return !transform.canJudge(row) || transform.matches(row);
        } catch (BadRowException failure) {
            return true;
        }
    }

    /** {@link Row#NONE} if Redis is not to have it. Throws if it is a bad row and those are not put aside. */
    public Row row(Row row, BadRowHandler badRows) {
        if (transform.isIdentity() && transform.isSound(row)) {
            return row;
        }
        try {
            return transform.canJudge(row) && transform.matches(row) ? transform.apply(row) : Row.NONE;
        } catch (BadRowException failure) {
            if (!usesDeadLetters) {
                throw failure;
            }
            badRows.onBadRow(row, failure);
            return Row.NONE;
        }
    }

    /** Null if it is nothing to Redis. An update that enters the filter is an insert, and one that leaves it a delete. */
    public @Nullable Change change(Change change, BadRowHandler badRows) {
        if (change.operation() == Operation.TRUNCATE
                || (transform.isIdentity()
                        && transform.isSound(change.after())
                        && transform.isSound(change.before()))) {
            return change;
        }
        if (appends && change.operation() == Operation.DELETE && shape().hasBadKey(change.before())) {
            // A mirror has nothing to delete, but a stream that passed over this change would lose an event.
            row(change.before(), badRows);
        }
        return leadingTo(change.after().isPresent() ? row(change.after(), badRows) : Row.NONE, change);
    }

    /** As {@link #change}, for a stream or list whose change lacks values that the source no longer has. */
    public @Nullable Change incomplete(Change change, BadRowHandler badRows) {
        try {
            transform.requireSent(change.after(), destination.fieldsOfOutputs(shape()));
        } catch (BadRowException failure) {
            if (!usesDeadLetters) {
                throw failure;
            }
            badRows.onBadRow(change.after(), failure);
            return removal(change);
        }
        return change(change, badRows);
    }

    /** What remains of a change whose new row Redis is not to have: the delete of the old one, or null. */
    public @Nullable Change removal(Change change) {
        return leadingTo(Row.NONE, change);
    }

    private @Nullable Change leadingTo(Row after, Change change) {
        Row old = change.operation() == Operation.INSERT || shape().hasBadKey(change.before())
                ? Row.NONE
                : oldRow(change);
        if (!mayBeInRedis(old)) {
            return after.isPresent() ? as(Operation.INSERT, change, Row.NONE, after) : null;
        }
        if (!after.isPresent()) {
            return as(Operation.DELETE, change, computedIfPossible(old), Row.NONE);
        }
        return as(Operation.UPDATE, change, computedIfPossible(change.before()), after);
    }

    /** With its computed cells, each unchanged where it cannot be had. */
    public Row computedIfPossible(Row logged) {
        Row row = logged.withoutUnreadable();
        try {
            return transform.apply(row);
        } catch (BadRowException failure) {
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
        } catch (BadRowException failure) {
            return !usesDeadLetters;
        }
    }

    /** What is known of the old row. A key cell that the log left out is the same as in the new one. */
    private Row oldRow(Change change) {
        Row before = change.before().withoutUnreadable();
        if (change.operation() == Operation.DELETE || (before.isPresent() && !before.hasUnchanged())) {
            return before;
        }
        Row.Builder old = new Row.Builder();
        for (int cell = 0; cell < sourceCells; cell++) {
            if (before.isPresent() && !before.isUnchanged(cell)) {
                old.copy(before, cell);
            } else if (shape().isKey(cell)) {
                old.copy(change.after(), cell);
            } else {
                old.addUnchanged();
            }
        }
        return old.build();
    }

    private static Change as(Operation operation, Change change, Row before, Row after) {
        return new Change(operation, change.schema(), change.position(), change.transaction(), before, after);
    }

    /** Takes the bad rows. */
    @FunctionalInterface
    public interface BadRowHandler {
        BadRowHandler IGNORE = (row, failure) -> {};

        void onBadRow(Row row, BadRowException failure);
    }
}
