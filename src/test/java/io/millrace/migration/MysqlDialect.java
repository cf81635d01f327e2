package io.millrace.migration;

import static java.util.stream.Collectors.joining;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.migration.Column.ColumnType;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** For MySQL and MariaDB alike. */
record MysqlDialect(MysqlDatabase database) implements Dialect {

    @Override
    public String schema() {
        return database.name();
    }

    @Override
    public List<ColumnType> types() {
        return Stream.of(ColumnType.values())
                .filter(type -> type != ColumnType.COMPOSITE && type != ColumnType.SMALLINT)
                .toList();
    }

    @Override
    public boolean identifiesColumns() {
        return false;
    }

    @Override
    public void createType(Table table, Column column) {
        // An enum is declared with its column.
    }

    @Override
    public void create(Table table, String name, List<Column> columns) {
        String definitions =
                columns.stream().map(column -> definition(table, column)).collect(joining(", "));
        String rest = table.isPartitioned()
                ? table.partitions.stream()
                        .map(MysqlDialect::partition)
                        .collect(joining(", ", ") PARTITION BY RANGE (" + table.id.name + ") (", ")"))
                : ", UNIQUE (" + table.code.name + "))";
        table.migrate("CREATE TABLE %s (%s, PRIMARY KEY (%s)%s".formatted(name, definitions, table.id.name, rest));
    }

    @Override
    public void addColumn(Table table, Column column, String rest, Random random) {
        // MySQL takes a default for a TEXT column only as an expression.
        String options = column.type == ColumnType.TEXT ? rest.replaceFirst("DEFAULT (.*)", "DEFAULT ($1)") : rest;
        String place = random.nextBoolean() ? "" : " AFTER revision";
        table.migrate("ALTER TABLE %s ADD %s %s%s".formatted(table.name, definition(table, column), options, place));
    }

    @Override
    public void retype(Table table, Column column) {
        table.migrate("ALTER TABLE %s MODIFY %s".formatted(table.name, definition(table, column)));
    }

    @Override
    public void renameColumns(Table table, List<Rename> renames) {
        table.migrate("ALTER TABLE %s %s"
                .formatted(
                        table.name,
                        renames.stream()
                                .map(rename -> "RENAME COLUMN " + rename.from() + " TO " + rename.to())
                                .collect(joining(", "))));
    }

    @Override
    public void renameTables(Table table, List<Rename> renames) {
        table.migrate("RENAME TABLE %s"
                .formatted(renames.stream()
                        .map(rename -> rename.from() + " TO " + rename.to())
                        .collect(joining(", "))));
    }

    @Override
    public void alterType(Table table, Column column, Random random) {
        // A label that is not the last gives the later ones other numbers in the binlog.
        column.members.add(random.nextBoolean() ? column.members.size() : 0, "m" + table.next());
        retype(table, column);
    }

    @Override
    public void maintain(Table table, Random random) {
        switch (random.nextInt(4)) {
            case 0 -> table.migrate("OPTIMIZE TABLE %s".formatted(table.name));
            case 1 ->
                table.migrate("CREATE INDEX i%1$d ON %2$s (revision); DROP INDEX i%1$d ON %2$s"
                        .formatted(table.next(), table.name));
            case 2 -> table.migrate("ANALYZE TABLE %s".formatted(table.name));
            default -> table.migrate("ALTER TABLE %s COMMENT 'owned by team %d'".formatted(table.name, table.next()));
        }
    }

    @Override
    public void addPartition(Table table, int number) {
        table.migrate("ALTER TABLE %s ADD PARTITION (%s)".formatted(table.name, partition(number)));
    }

    @Override
    public void attachPartition(Table table, int number, Consumer<String> fill) {
        String filled = table.name + "_filled";
        addPartition(table, number);
        // A table whose columns were added or dropped in place cannot exchange a partition until it is rebuilt.
        table.migrate("ALTER TABLE %s FORCE".formatted(table.name));
        table.migrate(
                "CREATE TABLE %1$s LIKE %2$s; ALTER TABLE %1$s REMOVE PARTITIONING".formatted(filled, table.name));
        fill.accept(filled);
        table.migrate("ALTER TABLE %s EXCHANGE PARTITION p%d WITH TABLE %s".formatted(table.name, number, filled));
        table.migrate("DROP TABLE %s".formatted(filled));
    }

    @Override
    public void dropPartition(Table table, int number, Random random) {
        table.migrate("ALTER TABLE %s DROP PARTITION p%d".formatted(table.name, number));
    }

    @Override
    public void truncatePartition(Table table, int number) {
        table.migrate("ALTER TABLE %s TRUNCATE PARTITION p%d".formatted(table.name, number));
    }

    private static String partition(int number) {
        return "PARTITION p%d VALUES LESS THAN (%d)".formatted(number, (number + 1) * Table.PARTITION_SIZE);
    }

    private static String definition(Table table, Column column) {
        String type = switch (column.type) {
            case SMALLINT, INT, BIGINT, TEXT -> column.type.name();
            case DECIMAL -> "DECIMAL(12, 2)";
            case VARCHAR -> "VARCHAR(60)";
            case ENUM -> "ENUM('" + String.join("', '", column.members) + "')";
            case COMPOSITE -> throw new IllegalArgumentException("MySQL has no composite types.");
        };
        return column.name + " " + type + (column == table.id || column == table.code ? " NOT NULL" : "");
    }
}
