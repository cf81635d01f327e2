package io.millrace.contract;

import io.millrace.fixture.SourceDatabase;

/** A new database of some kind, and what an application does to it. Each table has the fields {@code id} and {@code n}. */
interface SourceUnderTest {
    SourceDatabase database();

    /** The tables' schema. */
    String scope();

    /** What is saved so that the table of that full name is written with these fields. */
    default String definition(String entity) {
        return entity;
    }

    /** Whether {@link #truncate} leaves another table under the name, which is copied in its turn. */
    default boolean truncatesByDropping() {
        return false;
    }

    /** With the ids from 1 to {@code rows}, and each {@code n} 0. */
    void create(String table, int rows);

    void insert(String table, int id);

    /** Adds 1 to {@code n}. */
    void increment(String table, int id);

    void delete(String table, int id);

    void changeKey(String table, int id, int newId);

    void truncate(String table);

    /** Makes the server forget its log up to now. No service is reading it. */
    void loseLog();

    /** What {@link SourceDatabase#rows} takes to return the table, with the key first. */
    String queryFor(String table);
}
