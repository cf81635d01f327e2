package io.millrace.transform.expression;

import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape.Field;
import java.util.List;

/** A compiled expression. Any number of threads may run it, each with its own {@link Scope}. */
public final class Program {
    private final Term term;
    private final List<Field> inputs;
    private final int[] cells;
    private final boolean repeatable;

    Program(Term term, List<Field> inputs, boolean repeatable) {
        this.term = term;
        this.inputs = inputs;
        this.cells = inputs.stream().mapToInt(Field::cell).toArray();
        this.repeatable = repeatable;
    }

    public List<Field> inputs() {
        return inputs;
    }

    public DataType dataType() {
        return term.type().dataType;
    }

    public String typeName() {
        return term.type().withArticle();
    }

    public boolean isCondition() {
        return Logic.isCondition(term);
    }

    public boolean isRepeatable() {
        return repeatable;
    }

    public boolean hasInputsIn(Row row) {
        for (int cell : cells) {
            if (row.isUnchanged(cell)) {
                return false;
            }
        }
        return true;
    }

    /** Evaluates the expression as a condition, in which NULL counts as false. */
    public boolean holds(Scope scope) {
        return Boolean.TRUE.equals(Logic.truth(term.evaluate(scope)));
    }

    /** Adds the result as one cell, in the text form of {@link #dataType()}. */
    public void appendTo(Row.Builder row, Scope scope) {
        Object value = term.evaluate(scope);
        scope.spendOn(value);
        if (value == null) {
            row.addNull();
        } else {
            row.add(term.type() == ValueType.JSON ? JsonValues.write(value) : TextForms.write(value));
        }
    }
}
