package io.millrace.transform.expression;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The row that an expression runs on, and how much work the expression may still do. It is not thread-safe. */
public final class Scope {
    static final int MAX_VARIABLES = 8;

    /** Work is counted in characters handled. */
    private static final long WORK_FOR_ANY_ROW = 1_000_000;

    private static final long WORK_PER_BYTE = 16;
    private static final int WORK_PER_ELEMENT = 4;

    final @Nullable Object[] variables = new Object[MAX_VARIABLES];

    private Row row = Row.NONE;
    private long workLeft = WORK_FOR_ANY_ROW;
    private int documentCell = -1;
    private @Nullable Object document;

    /** Prepares to evaluate one expression on the row, with a fresh work budget. */
    public Scope on(Row next) {
        row = next;
        workLeft = WORK_FOR_ANY_ROW + WORK_PER_BYTE * next.byteSize();
        return this;
    }

    /**
     * Must be called after each row. The row may keep a whole journal frame in memory, and its parsed document must not
     * be used for the next row.
     */
    public void leave() {
        row = Row.NONE;
        documentCell = -1;
        document = null;
    }

    @Nullable
    Object read(RowShape.Field field, ValueType type) {
        int cell = field.cell();
        if (row.isNull(cell)) {
            return null;
        }
        if (row.isUnchanged(cell)) {
            throw new IllegalStateException("The row has no value for " + field.name());
        }
        if (type != ValueType.JSON && type != ValueType.LIST) {
            spend(row.length(cell));
            return TextForms.read(type, row, cell);
        }
        if (cell != documentCell) {
            spend(row.length(cell));
            document = JsonValues.read(row, cell, field.column().sourceType().startsWith("numeric["));
            documentCell = cell;
        }
        return document;
    }

    void spendOn(@Nullable Object value) {
        spend(WORK_PER_ELEMENT);
        if (value instanceof String text) {
            spend(text.length());
        } else if (value instanceof BigDecimal number) {
            spend(number.precision() + Math.abs((long) number.scale()));
        } else if (value instanceof byte[] bytes) {
            spend(bytes.length);
        } else if (value != null && !(value instanceof Long)) {
            spendOnParts(value);
        }
    }

    private void spendOnParts(Object value) {
        if (value instanceof List<?> list) {
            list.forEach(this::spendOn);
        } else if (value instanceof Map<?, ?> map) {
            map.values().forEach(this::spendOn);
        }
    }

    void spend(long work) {
        workLeft -= work;
        if (workLeft < 0) {
            throw tooCostly();
        }
    }

    /**
     * Throws if a result would be far larger than its input. A function that can grow a value calls this before it
     * allocates.
     */
    static void checkGrowth(long from, long to) {
        if (to > WORK_FOR_ANY_ROW + 4 * from) {
            throw tooCostly();
        }
    }

    private static EvaluationFailure tooCostly() {
        return new EvaluationFailure("it takes more work than is allowed for one row");
    }
}
