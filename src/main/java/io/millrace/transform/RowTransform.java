package io.millrace.transform;

import io.millrace.change.Row;
import io.millrace.change.RowShape;
import io.millrace.change.TableName;
import io.millrace.transform.expression.EvaluationFailure;
import io.millrace.transform.expression.Program;
import io.millrace.transform.expression.Scope;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An entity's filter and computed values, for the rows of one table schema. For one thread. */
public final class RowTransform {
    private static final int LONGEST_KEY_VALUE = 200;

    private final TableName table;
    private final RowShape shape;
    private final @Nullable Step filter;
    private final List<Step> computed;
    private final Scope scope = new Scope();
    private final Row.Builder builder = new Row.Builder();

    RowTransform(TableName table, RowShape shape, @Nullable Step filter, List<Step> computed) {
        this.table = table;
        this.shape = shape;
        this.filter = filter;
        this.computed = computed;
    }

    /** Whether every row matches and passes as it is. */
    public boolean isIdentity() {
        return filter == null && computed.isEmpty();
    }

    /** The shape of the rows that {@link #apply} returns. */
    public RowShape shape() {
        return shape;
    }

    /** The cells that the expressions read, in ascending order. */
    public int[] inputCells() {
        return Stream.concat(Stream.ofNullable(filter), computed.stream())
                .flatMap(step -> step.program().inputs().stream())
                .mapToInt(RowShape.Field::cell)
                .distinct()
                .sorted()
                .toArray();
    }

    /** Whether the row is there, with every cell that the filter reads. An old row often is not. */
    public boolean canJudge(Row row) {
        return row.isPresent() && (filter == null || filter.program().hasInputsIn(row));
    }

    /**
     * For a row that it {@link #canJudge}.
     *
     * @throws ExpressionException if the filter fails on this row
     */
    public boolean matches(Row row) {
        if (filter == null) {
            return true;
        }
        try {
            return filter.program().holds(scope.on(row));
        } catch (EvaluationFailure failure) {
            throw failed(filter, row, failure);
        } finally {
            scope.leave();
        }
    }

    /**
     * The row with the computed cells after its own. One that needs an unchanged cell is unchanged itself, and
     * {@link Row#NONE} stays what it is.
     *
     * @throws ExpressionException if an expression fails on this row
     */
    public Row apply(Row row) {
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

    private ExpressionException failed(Step step, Row row, EvaluationFailure failure) {
        String key = shape.keys().stream()
                .map(field -> field.column().name() + "=" + shortText(row, field.cell()))
                .collect(Collectors.joining(", "));
        return new ExpressionException(step.field(), step.text(), failure.reason(), table.toString(), key);
    }

    private static String shortText(Row row, int cell) {
        return row.length(cell) > LONGEST_KEY_VALUE ? "..." : row.text(cell);
    }

    /** @param field where the user wrote it, as in {@code computed.display} */
    record Step(String field, String text, Program program) {}
}
