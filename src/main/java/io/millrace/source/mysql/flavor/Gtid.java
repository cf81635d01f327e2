package io.millrace.source.mysql.flavor;

/**
 * A transaction's name, which is the same on every replica.
 *
 * @param origin who numbered it, with the sign that goes before the number
 */
public record Gtid(String origin, long sequence) {
    @Override
    public String toString() {
        return origin + sequence;
    }
}
