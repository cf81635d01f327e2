package io.millrace.target;

import io.millrace.change.Row;

/** Writes the rows that an entity set aside to the target's capped stream of them. It serves one thread. */
public interface DeadLetters {

    /** How many entries the stream keeps, at least. */
    int KEPT = 10_000;

    /** The entry may come twice after a failure. */
    void add(Row row, String expression, String error, Commands out);
}
