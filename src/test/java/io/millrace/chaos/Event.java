package io.millrace.chaos;

import java.util.Map;

/** A committed change. One that changes a key is a delete, and an insert that has the old row as {@code before}. */
record Event(long transaction, Kind kind, Row before, Row after) {
    enum Kind {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE,
        /** DDL changed the row without a write, so a stream has no entry for it. */
        REWRITE
    }

    /** Empty for a truncate. */
    String id() {
        return kind == Kind.TRUNCATE ? "" : (kind == Kind.DELETE ? before : after).id();
    }

    void applyTo(Map<String, Row> rows) {
        switch (kind) {
            case INSERT, UPDATE, REWRITE -> rows.put(id(), after);
            case DELETE -> rows.remove(id());
            case TRUNCATE -> rows.clear();
        }
    }

    /** Whether the log may have left this column out. */
    boolean keepsLargeValue(String column) {
        return after.isLarge(column) && after.get(column).equals(before.get(column));
    }
}
