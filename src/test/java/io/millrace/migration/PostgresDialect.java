package io.millrace.migration;

import static java.util.stream.Collectors.joining;

import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.migration.Column.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** @param owners the roles between which tables change hands */
record PostgresDialect(PostgresDatabase database, List<String> owners) implements Dialect {

    static PostgresDialect on(PostgresServer server) {
        return new PostgresDialect(server.createDatabase(), List.of(server.createRole(""), server.createRole("")));
    }

    @Override
    public String schema() {
        return "public";
    }

    @Override
    public List<ColumnType> types() {
        return Stream.of(ColumnType.values())
                .filter(type -> type != ColumnType.SMALLINT)
                .toList();
    }

    @Override
    public boolean identifiesColumns() {
        return true;
    }

    @Override
    public void createType(Table table, Column column) {
        if (column.type == ColumnType.ENUM) {
            table.migrate(
                    "CREATE TYPE %s AS ENUM ('%s')".formatted(column.typeName, String.join("', '", column.members)));
        } else if (column.type == ColumnType.COMPOSITE) {
            table.migrate(
                    "CREATE TYPE %s AS (%s text)".formatted(column.typeName, String.join(" text, ", column.members)));
        }
    }

    @Override
    public void create(Table table, String name, List<Column> columns) {
        String definitions = columns.stream()
                .map(column -> column.name + " " + type(column) + (column == table.code ? " NOT NULL" : ""))
                .collect(joining(", "));
        List<String> statements = new ArrayList<>();
        statements.add("CREATE TABLE %s (%s, PRIMARY KEY (%s)%s"
                .formatted(
                        name,
                        definitions,
                        table.id.name,
                        table.isPartitioned()
                                ? ") PARTITION BY RANGE (" + table.id.name + ")"
                                : ", UNIQUE (" + table.code.name + "))"));
        table.partitions.forEach(number -> statements.add(newPartition(table, name, number)));
        if (table.logsOldRows) {
            statements.add("ALTER TABLE " + name + " REPLICA IDENTITY FULL");
        }
        statements.forEach(table::migrate);
    }

    @Override
    public void addColumn(Table table, Column column, String rest, Random random) {
        table.migrate("ALTER TABLE %s ADD %s %s %s".formatted(table.name, column.name, type(column), rest));
    }

    @Override
    public void retype(Table table, Column column) {
        // This changes every value while the type may stay the same.
        String suffix = column.type == ColumnType.TEXT ? " || '+'" : "";
        table.migrate("ALTER TABLE %1$s ALTER %2$s DROP DEFAULT, ALTER %2$s TYPE %3$s USING %2$s::%3$s%4$s"
                .formatted(table.name, column.name, type(column), suffix));
    }

    @Override
    public void renameColumns(Table table, List<Rename> renames) {
        Stream<Rename> steps = renames.size() == 1
                ? renames.stream()
                : Stream.concat(
                        renames.stream().map(rename -> new Rename(rename.from(), rename.to() + "_next")),
                        renames.stream().map(rename -> new Rename(rename.to() + "_next", rename.to())));
        table.migrate(steps.map(step -> "ALTER TABLE %s RENAME %s TO %s".formatted(table.name, step.from(), step.to()))
                .collect(joining("; ")));
    }

    @Override
    public void renameTables(Table table, List<Rename> renames) {
        table.migrate(renames.stream()
                .map(rename -> "ALTER TABLE %s RENAME TO %s".formatted(rename.from(), rename.to()))
                .collect(joining("; ")));
    }

    @Override
    public void alterType(Table table, Column column, Random random) {
        boolean isEnum = column.type == ColumnType.ENUM;
        String fresh = "m" + table.next();
        int index = random.nextInt(column.members.size());
        String old = column.members.get(index);
        int choice = random.nextInt(3);
        String change;
        if (choice == 0) {
            change = (isEnum ? "RENAME VALUE '%s' TO '%s'" : "RENAME ATTRIBUTE %s TO %s").formatted(old, fresh);
            column.members.set(index, fresh);
        } else if (isEnum) {
            change = "ADD VALUE '%s' BEFORE '%s'".formatted(fresh, old);
            column.members.add(index, fresh);
        } else if (column.members.size() > choice) {
            change = "DROP ATTRIBUTE " + old;
            column.members.remove(index);
        } else {
            change = "ADD ATTRIBUTE " + fresh + " text";
            column.members.add(fresh);
        }
        table.migrate("ALTER TYPE %s %s".formatted(column.typeName, change));
    }

    @Override
    public void maintain(Table table, Random random) {
        String role = owners.get(random.nextInt(owners.size()));
        switch (random.nextInt(6)) {
            case 0 -> table.migrate("VACUUM FULL %s".formatted(table.name));
            case 1 -> table.migrate("CREATE INDEX ON %s (revision)".formatted(table.name));
            case 2 -> table.migrate("GRANT SELECT ON %1$s TO %2$s; ANALYZE %1$s".formatted(table.name, role));
            default -> table.migrate("ALTER TABLE %s OWNER TO %s".formatted(table.name, role));
        }
    }

    @Override
    public void addPartition(Table table, int number) {
        table.migrate(newPartition(table, table.name, number));
    }

    @Override
    public void attachPartition(Table table, int number, Consumer<String> fill) {
        String partition = partitionName(table, number);
        table.migrate("CREATE TABLE %s (LIKE %s)".formatted(partition, table.name));
        fill.accept(partition);
        table.migrate("ALTER TABLE %s ATTACH PARTITION %s %s".formatted(table.name, partition, bounds(number)));
    }

    @Override
    public void dropPartition(Table table, int number, Random random) {
        String partition = findPartition(table, number);
        if (random.nextBoolean()) {
            table.migrate("ALTER TABLE %s DETACH PARTITION %s".formatted(table.name, partition));
        }
        table.migrate("DROP TABLE %s".formatted(partition));
    }

    @Override
    public void truncatePartition(Table table, int number) {
        table.migrate("TRUNCATE %s".formatted(findPartition(table, number)));
    }

    private static String newPartition(Table table, String parent, int number) {
        return "CREATE TABLE %s PARTITION OF %s %s".formatted(partitionName(table, number), parent, bounds(number));
    }

    /** It ends in a number of its own, since a table and the one that is to replace it exist side by side. */
    private static String partitionName(Table table, int number) {
        return table.name + "_p" + number + "_" + table.next();
    }

    private static String findPartition(Table table, int number) {
        return table.rows("SELECT relid FROM pg_partition_tree('%s') WHERE starts_with(relid::text, '%s_p%d_')"
                        .formatted(table.name, table.name, number))
                .get(0)
                .get("relid");
    }

    private static String bounds(int number) {
        return "FOR VALUES FROM (%d) TO (%d)"
                .formatted(number * Table.PARTITION_SIZE, (number + 1) * Table.PARTITION_SIZE);
    }

    private static String type(Column column) {
        return switch (column.type) {
            case SMALLINT, INT, BIGINT, TEXT -> column.type.name();
            case DECIMAL -> "DECIMAL(12, 2)";
            case VARCHAR -> "VARCHAR(60)";
            case ENUM, COMPOSITE -> column.typeName;
        };
    }
}
