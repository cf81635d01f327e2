package io.millrace.chaos;

/** One statement of a transaction, in no database's dialect. It does nothing where it does not apply. */
record Step(Kind kind, Table table, int id, int number, String note) {
    Step(Kind kind, Table table, int id, int number) {
        this(kind, table, id, number, "");
    }

    enum Kind {
        /** Inserts the row, or replaces its note. An empty note is NULL. */
        PUT,
        /** Inserts those of {@code number} rows from {@code id} on that are missing. */
        FILL,
        /** Updates {@code number} rows from {@code id} on, leaving their notes alone. */
        TOUCH,
        /** Deletes {@code number} rows from {@code id} on. */
        DELETE,
        /** Adds {@code number} to the row's amount. */
        CREDIT,
        /** Changes the row's id to {@code number}. */
        MOVE,
        TRUNCATE,
        /** Adds the column {@code extra_<id>}, with the default {@code number}. */
        ADD_COLUMN,
        DROP_COLUMN,
        /** Changes the type and the value of every amount. */
        RETYPE;

        boolean locksTable() {
            return compareTo(TRUNCATE) >= 0;
        }
    }
}
