package io.millrace.source.mysql.value;

import io.millrace.model.change.Column;
import io.millrace.model.change.Lineage;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * A table's columns in the order in which the binlog has their values.
 *
 * @param characterSet the table's default, which a new column takes; empty if it is not known
 * @param lineage the statements that have led to this layout, as far back as the binlog explains them all
 */
public record TableLayout(List<MysqlColumn> attributes, String characterSet, Lineage lineage) {
    /** Also stands for a table that does not exist. */
    public static final TableLayout UNKNOWN = new TableLayout(List.of(), "");

    /** A layout that was stored without a lineage starts one. */
    public TableLayout {
        lineage = Objects.requireNonNullElse(lineage, Lineage.startingAt(columnsOf(attributes)));
    }

    public TableLayout(List<MysqlColumn> attributes, String characterSet) {
        this(attributes, characterSet, Lineage.startingAt(columnsOf(attributes)));
    }

    /**
     * This layout as the result of a statement that altered the earlier one.
     *
     * @param origins see {@link Lineage#then}
     */
    public TableLayout descendingFrom(TableLayout earlier, Map<String, String> origins) {
        return known()
                ? new TableLayout(attributes, characterSet, earlier.lineage.then(columnsOf(attributes), origins))
                : this;
    }

    /** The lineage of a table with those columns, which starts anew unless they have this layout's names. */
    public Lineage lineageOf(List<Column> columns) {
        return columns.stream()
                        .map(Column::name)
                        .toList()
                        .equals(attributes.stream().map(MysqlColumn::name).toList())
                ? lineage
                : Lineage.startingAt(columns);
    }

    private static List<Column> columnsOf(List<MysqlColumn> attributes) {
        return attributes.stream().map(MysqlColumn::column).toList();
    }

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
                characterSet,
                lineage);
    }
}
