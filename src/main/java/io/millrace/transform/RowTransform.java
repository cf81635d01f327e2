package io.millrace.transform;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.RowData;
import io.millrace.transform.expression.EvaluationFailure;
import io.millrace.transform.expression.Program;
import io.millrace.transform.expression.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies an entity's filter and computed values to the rows of one table schema. It is not thread-safe. */
public final class RowTransform {
    private static final int MAX_QUOTED_LENGTH = 200;
    private static final int MAX_QUOTED_COLUMNS = 3;

    private final TableName table;
    private final RowShape shape;
    private final @Nullable Step filter;
    private final List<Step> computed;
    private final List<RowShape.Field> used;
    private final List<RowShape.Field> quotable;
    private final Scope scope = new Scope();
    private final Row.Builder builder = new Row.Builder();

    /**
     * @param used every column that the entity reads
     * @param quotable the columns whose values an error may quote
     */
    RowTransform(
            TableName table,
            RowShape shape,
            @Nullable Step filter,
            List<Step> computed,
            List<RowShape.Field> used,
            List<RowShape.Field> quotable) {
        this.used = used;
        this.quotable = quotable;
        this.table = table;
        this.shape = shape;
        this.filter = filter;
        this.computed = computed;
    }

    /**
     * Returns whether there is no filter and no computed value, so that every row that {@link #isSound} passes as it
     * is.
     */
    public boolean isIdentity() {
        return filter == null && computed.isEmpty();
    }

    /** Returns whether the row has a key and no unreadable cell. */
    public boolean isSound(Row row) {
        return !row.hasUnreadable() && !shape.hasBadKey(row);
    }

    /** Returns the shape of the rows that {@link #apply} returns. */
    public RowShape shape() {
        return shape;
    }

    /** Returns the cells that the expressions read, in ascending order. */
    public int[] inputCells() {
        return Stream.concat(Stream.ofNullable(filter), computed.stream())
                .flatMap(step -> step.program().inputs().stream())
                .mapToInt(RowShape.Field::cell)
                .distinct()
                .sorted()
                .toArray();
    }

    /**
     * Returns whether the row is present and has every cell that the filter reads. A change's old row often does not.
     */
    public boolean canJudge(Row row) {
        return row.isPresent() && (filter == null || filter.program().hasInputsIn(row));
    }

    /**
     * Returns whether the row passes the filter. The caller must have checked {@link #canJudge}.
     *
     * @throws BadRowException if the filter fails on this row
     */
    public boolean matches(Row row) {
        if (filter == null) {
            return true;
        }
        requireReadable(row, filter.program().inputs());
        try {
            return filter.program().holds(scope.on(row));
        } catch (EvaluationFailure failure) {
            throw failed(filter, row, failure);
        } finally {
            scope.leave();
        }
    }

    /**
     * Returns the row with the computed cells after its own. A computed cell that needs an unchanged cell is marked as
     * unchanged too, and {@link Row#NONE} is returned as it is.
     *
     * @throws BadRowException if an expression fails on this row, or the row lacks its key or a value that the entity
     *     uses
     */
    public Row apply(Row given) {
        Row row = isSound(given) ? given : usable(given);
        if (computed.isEmpty() || !row.isPresent()) {
            return row;
        }
        builder.copyAll(row);
        try {
            for (Step step : computed) {
                append(step, row);
            }
        } finally {
            scope.leave();
        }
        return builder.build();
    }

    /** Throws if the log left out a value that the filter reads or, if the row matches, one of the needed fields. */
    public void requireSent(Row row, List<RowShape.Field> needed) {
        if (filter != null) {
            requireNoneUnchanged(row, filter.program().inputs());
        }
        if (matches(row)) {
            requireNoneUnchanged(apply(row), needed);
        }
    }

    private void requireNoneUnchanged(Row row, List<RowShape.Field> fields) {
        for (RowShape.Field field : fields) {
            if (row.isUnchanged(field.cell())) {
                throw BadRowException.ofMissingValue(describe(row), field.name());
            }
        }
    }

    private void append(Step step, Row row) {
        if (!step.program().hasInputsIn(row)) {
            builder.addUnchanged();
            return;
        }
        try {
            step.program().appendTo(builder, scope.on(row));
        } catch (EvaluationFailure failure) {
            throw failed(step, row, failure);
        }
    }

    /** Returns the row if the entity uses none of what is unreadable in it, and throws otherwise. */
    private Row usable(Row row) {
        requireKey(row);
        Row usable = row;
        for (RowShape.Field field : shape.fields()) {
            if (field.column().spreads() && row.isUnreadable(field.cell())) {
                List<String> lacking = row.whyUnreadable(field.cell()).members();
                if (!lacking.isEmpty()
                        && lacking.stream().noneMatch(field.members()::has)
                        && Arrays.binarySearch(inputCells(), field.cell()) < 0) {
                    usable = row.withRemainder(field.cell());
                }
            }
        }
        requireReadable(usable, used);
        return usable;
    }

    private void requireKey(Row row) {
        for (RowShape.Field key : shape.keys()) {
            if (row.isNull(key.cell())) {
                throw BadRowException.ofNullKey(describe(row), key.column().name());
            }
        }
    }

    private void requireReadable(Row row, List<RowShape.Field> columns) {
        for (int i = 0; i < columns.size(); i++) {
            RowShape.Field field = columns.get(i);
            if (row.isUnreadable(field.cell())) {
                throw BadRowException.ofUnreadable(
                        describe(row), field.column().name(), row.whyUnreadable(field.cell()));
            }
        }
    }

    private BadRowException failed(Step step, Row row, EvaluationFailure failure) {
        return BadRowException.ofExpression(describe(row), step.field(), step.text(), failure.reason());
    }

    /** Describes the row by its key or, if the key may not be quoted, by the first values that may. */
    private String describe(Row row) {
        List<RowShape.Field> known = quotable.stream()
                .filter(field -> row.hasValue(field.cell()) && row.length(field.cell()) <= MAX_QUOTED_LENGTH)
                .toList();
        List<RowShape.Field> key =
                known.stream().filter(field -> shape.isKey(field.cell())).toList();
        boolean byKey = !key.isEmpty() && key.size() == shape.keys().size();
        String values = (byKey ? key.stream() : known.stream().limit(MAX_QUOTED_COLUMNS))
                .map(field -> field.column().name() + "=" + row.text(field.cell()))
                .collect(Collectors.joining(", "));
        return (values.isEmpty() ? "a row" : (byKey ? "the row " : "the row with ") + RowData.mark(values)) + " of "
                + table;
    }

    /**
     * One compiled expression.
     *
     * @param field where the user wrote it, such as {@code computed.display}
     */
    record Step(String field, String text, Program program) {}
}
