package io.millrace.source.mysql.flavor;

/** The transactions that a server has run, or that have been read. {@code toString} is the server's spelling. */
public interface Gtids {
    void add(Gtid gtid);

    /** Rises with each transaction, and does not depend on which server logged them. Positions are made of it. */
    long count();

    boolean containsAll(Gtids other);
}
