package io.millrace.source.mysql.value;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A table's columns in the order in which the binlog has their values.
 *
 * @param characterSet the table's default, which a new column takes; empty if it is not known
 */
public record TableLayout(List<MysqlColumn> attributes, String characterSet) {
    /** Also stands for a table that does not exist. */
    public static final TableLayout UNKNOWN = new TableLayout(List.of(), "");

    public boolean known() {
        return !attributes.isEmpty();
    }

    /** Whether the catalogue would show both alike, as far as that decides how a row is read. */
    public boolean matches(TableLayout other) {
        return attributes.size() == other.attributes.size()
                && IntStream.range(0, attributes.size())
                        .allMatch(column -> attributes.get(column).matches(other.attributes.get(column)));
    }

    /** @param other one that this {@link #matches} */
    public TableLayout withLabelsOf(TableLayout other) {
        return new TableLayout(
                IntStream.range(0, attributes.size())
                        .mapToObj(column -> attributes
                                .get(column)
                                .withLabels(other.attributes.get(column).labels()))
                        .toList(),
                characterSet);
    }

    public TableLayout with(MysqlColumn changed) {
        return new TableLayout(
                attributes.stream()
                        .map(attribute -> attribute.isNamed(changed.name()) ? changed : attribute)
                        .toList(),
                characterSet);
    }
}
