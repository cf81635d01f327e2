package io.millrace.chaos;

import io.millrace.pipeline.Credentials;
import java.util.List;
import java.util.Map;

/** A database with the run's empty tables, which records for the oracle what was committed. */
interface Source extends AutoCloseable {
    String agentTag();

    Credentials credentials();

    /** The tables' schema. */
    String scope();

    /** What is saved so that the table of that full name is written with the run's columns. */
    default String definition(String entity) {
        return entity;
    }

    /**
     * Runs one transaction, whose steps stamp their rows with consecutive numbers. Only one thread calls at a time.
     *
     * @return false if the server went away, which leaves the outcome unknown
     */
    boolean transact(List<Step> steps, long firstStamp, boolean commit);

    /** What was committed to the table since the last call, in order. */
    List<Event> takeHistory(Table table);

    /** By id. */
    Map<String, Row> rows(Table table);

    List<Fault> faults();

    @Override
    void close();
}
