package io.millrace.redis;

import io.millrace.model.change.Row;

/** Writes the rows that an entity set aside to the target's capped stream of them. It serves one thread. */
public interface DeadLetters {

    /** The entry may come twice after a failure. */
    void add(Row row, String expression, String error, CommandBuffer out);
}
