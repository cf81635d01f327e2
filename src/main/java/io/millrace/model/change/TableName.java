package io.millrace.model.change;

/** A table's name as the source spells it, unquoted. */
public record TableName(String schema, String name) {
    @Override
    public String toString() {
        return schema + "." + name;
    }
}
