package io.millrace.source.mysql.flavor;

/** The transactions that a server has run, or that have been read. {@code toString} is the server's spelling. */
public interface Gtids {
    void add(Gtid gtid);

    /** Rises with each transaction, and does not depend on which server logged them. Positions are made of it. */
    long count();

    boolean containsAll(Gtids other);

    /**
     * A transaction's name, which is the same on every replica.
     *
     * @param origin who numbered it, with the sign that goes before the number
     */
    record Gtid(String origin, long sequence) {
        @Override
        public String toString() {
            return origin + sequence;
        }
    }
}
