package io.millrace.change;

/**
 * A column of a source table.
 *
 * @param id survives a rename, within one table; {@link #UNKNOWN_ID} where the source can no longer tell
 * @param sourceType the source's name for the base type, without modifiers: {@code uuid}, {@code bytea[]}
 * @param logged false if the source's log never carries the value, as with a generated column
 */
public record Column(int id, String name, DataType type, String sourceType, boolean logged) {
    public static final int UNKNOWN_ID = 0;
    /** The {@code sourceType} of a column that {@link #spreads()}. */
    public static final String DOCUMENT = "document";

    private static final String MEMBER = "member of a document";

    /** Stands in a mapping for a member of the column that {@link #spreads()}. */
    public static Column member(String name) {
        return new Column(UNKNOWN_ID, name, DataType.MAP, MEMBER, true);
    }

    /** Whether it holds a compact JSON object of any shape, whose members are written as if each were a column. */
    public boolean spreads() {
        return type == DataType.MAP && sourceType.equals(DOCUMENT);
    }

    public boolean standsForMember() {
        return type == DataType.MAP && sourceType.equals(MEMBER);
    }
}
