package io.millrace.model.change;

import java.util.List;

/**
 * How an entity writes a table's rows: which cells it writes under which names, and which cells make the key.
 *
 * @param fields the fields, in the order in which they are written
 * @param keys the key's columns in order, whether or not they are among the fields; empty for a keyless table
 */
public record RowShape(List<Field> fields, List<Field> keys) {
    public RowShape {
        fields = List.copyOf(fields);
        keys = List.copyOf(keys);
    }

    /** Returns whether a field is a document column, so that each row may have different fields. */
    public boolean spreads() {
        return fields.stream().anyMatch(field -> field.column().spreads());
    }

    public boolean writes(int cell) {
        return fields.stream().anyMatch(field -> field.cell() == cell);
    }

    public boolean isKey(int cell) {
        for (Field key : keys) {
            if (key.cell() == cell) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether a key column of the row is NULL or unreadable. Such a row cannot be given a key in Redis. */
    public boolean hasBadKey(Row row) {
        for (int i = 0; i < keys.size() && row.isPresent(); i++) {
            int cell = keys.get(i).cell();
            if (!row.hasValue(cell) && !row.isUnchanged(cell)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether an update gives the row another key. */
    public boolean movesKey(Change update) {
        Row before = update.before();
        if (!before.isPresent()) {
            return false;
        }
        for (Field key : keys) {
            if (!before.isUnchanged(key.cell()) && !before.sameCell(key.cell(), update.after())) {
                return true;
            }
        }
        return false;
    }

    /**
     * One cell of a row, with the name under which it is written.
     *
     * @param name the name in Redis
     * @param cell the index in the {@link Row}
     * @param repeatable false if the same row can give another value, as with the current time
     * @param members what is written of a column that {@link Column#spreads()}
     */
    public record Field(String name, Column column, int cell, boolean repeatable, MemberSelection members) {
        public Field(String name, Column column, int cell, boolean repeatable) {
            this(name, column, cell, repeatable, MemberSelection.ALL);
        }

        public Field(String name, Column column, int cell) {
            this(name, column, cell, true);
        }
    }
}
