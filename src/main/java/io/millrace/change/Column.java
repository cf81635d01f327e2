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
}
