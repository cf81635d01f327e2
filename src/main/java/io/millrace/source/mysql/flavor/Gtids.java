package io.millrace.source.mysql.flavor;

/** A set of transactions that a server has executed or a reader has read. {@code toString} uses the server's syntax. */
public interface Gtids {
    void add(Gtid gtid);

    /** The count rises with each transaction and is the same on every replica, so positions are built from it. */
    long count();

    boolean containsAll(Gtids other);

    /**
     * A transaction's global id, which is the same on every replica.
     *
     * @param origin all that precedes the sequence number: {@code uuid:} in MySQL, {@code domain-server-} in MariaDB
     */
    record Gtid(String origin, long sequence) {
        @Override
        public String toString() {
            return origin + sequence;
        }
    }
}
