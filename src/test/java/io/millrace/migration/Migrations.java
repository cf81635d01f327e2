package io.millrace.migration;

import io.millrace.migration.Column.ColumnType;
import io.millrace.migration.Dialect.Rename;
import io.millrace.migration.Mapping.Name;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Draws and applies the migrations of one table. The application writes between their steps. */
final class Migrations {
    /** They are few, so that a name that one column gave up soon goes to another. */
    private static final List<String> NAMES =
            List.of("price", "note", "ssn", "tax", "city", "score", "phone", "tier", "iban");

    private static final int FEWEST_COLUMNS = 3;
    private static final int MOST_COLUMNS = 7;
    private static final int MOST_PARTITIONS = 5;

    private final Dialect dialect;
    private final Table table;
    private final Mapping mapping;
    private final Entities entities;
    private final Application application;
    private final Random random;
    private int lastPartition;

    /** @param mayLoseInserts whether the log may lack, or be unable to describe, inserts around it */
    record Migration(String name, int weight, boolean mayLoseInserts, Runnable steps) {}

    Migrations(Dialect dialect, Entities entities, Application application, Random random) {
        this.dialect = dialect;
        this.entities = entities;
        this.application = application;
        this.random = random;
        table = entities.table();
        mapping = entities.mapping();
        lastPartition = table.partitions.size() - 1;
    }

    /** Makes the table with some rows, and chooses its first mapping. */
    void createTable() {
        for (ColumnType type : List.of(
                ColumnType.INT, ColumnType.VARCHAR, ColumnType.TEXT, any(dialect.types()), any(dialect.types()))) {
            Column column = table.newColumn(freeName(), type);
            dialect.createType(table, column);
            table.data.add(column);
        }
        dialect.create(table, table.name, table.columns());
        for (int i = 0; i < 10; i++) {
            application.insert();
        }
        application.forgetInserts();
        switch (random.nextInt(4)) {
            case 0 -> listColumns();
            case 1 -> mapping.excludeNothing();
            default -> mapping.exclude(table.data.get(1));
        }
        mapping.hasOutputs = random.nextBoolean();
        mapping.group = maybe(column -> column.type != ColumnType.TEXT);
        mapping.filter = maybe(column -> column.type.isNumeric());
        mapping.computed = maybe(column -> column.type.isNumeric());
    }

    Migration applyAny() {
        List<Migration> lots = possible().stream()
                .flatMap(migration -> Collections.nCopies(migration.weight(), migration).stream())
                .toList();
        Migration migration = any(lots);
        pause();
        migration.steps().run();
        return migration;
    }

    /** One that cannot be applied now has the weight 0. */
    private List<Migration> possible() {
        boolean unnamed = !dialect.identifiesColumns();
        int settled = settled().size();
        int room = table.data.size() < MOST_COLUMNS ? 1 : 0;
        int partitions = table.partitions.size();
        int newPartition = table.isPartitioned() && partitions < MOST_PARTITIONS ? 3 : 0;
        boolean hasUserType = table.data.stream().anyMatch(Migrations::hasUserType);
        return List.of(
                new Migration("add a column", 4 * room, unnamed, () -> addColumn(freeName(), any(dialect.types()))),
                new Migration(
                        "drop a column",
                        settled > 0 && table.data.size() > FEWEST_COLUMNS ? 4 : 0,
                        unnamed,
                        () -> drop(any(settled()))),
                new Migration(
                        "rename a column", settled > 0 ? 5 : 0, unnamed, () -> rename(any(settled()), freeName())),
                new Migration("exchange two columns' names", settled > 1 ? 1 : 0, unnamed, this::exchangeNames),
                new Migration("retype a column", 3, unnamed, this::retype),
                new Migration("replace a column", settled > 0 ? 4 : 0, unnamed, this::replace),
                new Migration(
                        "rename or widen the key",
                        table.isPartitioned() || mapping.isNewlyNamed(table.id) ? 0 : 1,
                        unnamed,
                        this::alterKey),
                new Migration("alter an enum or composite type", hasUserType ? 4 : 0, unnamed, this::alterType),
                new Migration("change the owner, index or rewrite", 3, false, () -> dialect.maintain(table, random)),
                new Migration("truncate", 1, false, () -> table.migrate("TRUNCATE TABLE %s".formatted(table.name))),
                new Migration("add a partition", newPartition, false, () -> addPartition(false)),
                new Migration("attach a filled partition", newPartition, false, () -> addPartition(true)),
                new Migration("drop a partition", partitions > 1 ? 5 : 0, false, this::dropPartition),
                new Migration(
                        "truncate a partition",
                        partitions > 0 ? 2 : 0,
                        false,
                        () -> dialect.truncatePartition(table, any(table.partitions))),
                new Migration("swap the table", 2, true, this::swap),
                new Migration("dump and restore", 2, true, this::dumpAndRestore),
                edit("edit columns", 2, this::listColumns),
                edit("edit exclude", 3, this::editExclusions),
                edit("edit rename", 1, () -> mapping.renamed = maybe(column -> true)),
                edit("edit the filter", 2, () -> mapping.filter = maybe(column -> column.type.isNumeric())),
                edit("edit a computed value", 1, () -> mapping.computed = maybe(column -> column.type.isNumeric())),
                edit("edit the key", 2, this::editKey),
                edit("edit outputs", 2, this::editOutputs),
                new Migration("delete and add again", 2, false, this::addAgain));
    }

    private Column addColumn(String name, ColumnType type) {
        Column column = table.newColumn(name, type);
        dialect.createType(table, column);
        dialect.addColumn(table, column, random.nextBoolean() ? "" : "DEFAULT " + shortLiteral(column), random);
        table.data.add(column);
        mapping.added(column);
        return column;
    }

    private void drop(Column column) {
        table.migrate("ALTER TABLE %s DROP COLUMN %s".formatted(table.name, column.name));
        table.data.remove(column);
        mapping.dropped(column);
    }

    private void rename(Column column, String name) {
        dialect.renameColumns(table, List.of(new Rename(column.name, name)));
        column.name = name;
        mapping.named(List.of(column));
    }

    private void exchangeNames() {
        List<Column> pair = shuffled(settled()).subList(0, 2);
        String first = pair.get(0).name;
        String second = pair.get(1).name;
        dialect.renameColumns(table, List.of(new Rename(first, second), new Rename(second, first)));
        pair.get(0).name = second;
        pair.get(1).name = first;
        mapping.named(pair);
        if (dialect instanceof PostgresDialect) {
            mapping.idsMayBeLost();
        }
    }

    private void retype() {
        Column column = any(table.data);
        column.type = any(column.type.successors());
        dialect.retype(table, column);
    }

    /** Adds a column, fills it, and gives it the name of one that is dropped or put aside. */
    private void replace() {
        Column old = any(settled());
        String name = old.name;
        Column next = addColumn(name + "_new", random.nextInt(4) == 0 ? any(dialect.types()) : old.type);
        table.migrate("UPDATE %s SET %s = %s".formatted(table.name, next.name, shortLiteral(next)));
        pause();
        if (table.data.size() > MOST_COLUMNS || random.nextBoolean()) {
            drop(old);
        } else {
            rename(old, freeName());
        }
        pause();
        rename(next, name);
    }

    private void alterKey() {
        if (table.id.type == ColumnType.INT && random.nextBoolean()) {
            table.id.type = ColumnType.BIGINT;
            dialect.retype(table, table.id);
        } else {
            rename(table.id, table.id.name.equals("id") ? "pk" : "id");
        }
    }

    private void alterType() {
        dialect.alterType(
                table, any(table.data.stream().filter(Migrations::hasUserType).toList()), random);
    }

    private void addPartition(boolean filled) {
        int number = ++lastPartition;
        if (filled) {
            dialect.attachPartition(table, number, target -> application.insertInto(target, number));
        } else {
            dialect.addPartition(table, number);
        }
        table.partitions.add(number);
    }

    private void dropPartition() {
        dialect.dropPartition(table, table.partitions.remove(random.nextInt(table.partitions.size())), random);
    }

    /** As an online schema change does it: a filled copy, here with its columns in another order, takes the table's name. */
    private void swap() {
        String next = table.name + "_next";
        String old = table.name + "_old";
        dialect.create(table, next, shuffled(table.columns()));
        table.migrate("INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s WHERE revision %% 4 > 0"
                .formatted(next, table.columnNames(), table.name));
        dialect.renameTables(table, List.of(new Rename(table.name, old), new Rename(next, table.name)));
        mapping.tableMadeAgain();
        pause();
        table.migrate("DROP TABLE %s".formatted(old));
    }

    private void dumpAndRestore() {
        List<Map<String, String>> dump = table.rows("SELECT * FROM " + table.name);
        pause();
        table.migrate("DROP TABLE %s".formatted(table.name));
        dialect.create(table, table.name, table.columns());
        mapping.tableMadeAgain();
        application.load(dump);
    }

    private Migration edit(String name, int weight, Runnable change) {
        return new Migration(name, weight, false, () -> {
            change.run();
            entities.save();
        });
    }

    private void listColumns() {
        mapping.excludeNothing();
        mapping.listed.clear();
        table.columns().stream()
                .filter(column -> !table.data.contains(column) || random.nextInt(3) > 0)
                .forEach(column -> mapping.listed.add(new Name(column)));
    }

    private void editExclusions() {
        if (table.data.stream().filter(mapping.excluded()::contains).count() > 1) {
            mapping.excludeNothing();
        } else {
            mapping.exclude(any(table.data));
        }
    }

    private void editKey() {
        boolean deletesCarryCode = !table.isPartitioned() && (table.logsOldRows || !dialect.identifiesColumns());
        if (deletesCarryCode && random.nextBoolean()) {
            mapping.key = new Name(mapping.key.column == table.id ? table.code : table.id);
        } else {
            mapping.prefix = mapping.prefix.equals("a") ? "b" : "a";
        }
    }

    private void editOutputs() {
        mapping.hasOutputs = !mapping.hasOutputs || random.nextBoolean();
        mapping.group = maybe(column -> column.type != ColumnType.TEXT);
    }

    /** The stream of events stays, since it would rightly lack the inserts in between. */
    private void addAgain() {
        entities.delete(List.of(entities.mirror(), entities.changes()));
        application.work(3);
        any(List.<Runnable>of(this::editExclusions, this::listColumns, this::editKey, this::editOutputs, () -> {}))
                .run();
        entities.save();
        entities.pipeline().start(entities.mirror(), entities.changes());
    }

    /** Lets the application write for no time, a moment, or long enough that Millrace may look at the catalogue. */
    private void pause() {
        application.work(any(List.of(0, 0, 1, 3, 12)));
    }

    /**
     * The columns that may lose their names. One that got its name since the last rest may not: nobody can know that it
     * ever had that name, so the rules would allow two results.
     */
    private List<Column> settled() {
        return table.data.stream()
                .filter(column -> !mapping.isNewlyNamed(column))
                .toList();
    }

    private String freeName() {
        return any(NAMES.stream().filter(name -> table.column(name).isEmpty()).toList());
    }

    private String shortLiteral(Column column) {
        return column.type == ColumnType.TEXT ? Column.quote(column.token) : column.literal(random);
    }

    /** At times the name of a column that is suitable, and otherwise none. */
    private @Nullable Name maybe(Predicate<Column> suitable) {
        List<Column> columns = table.data.stream().filter(suitable).toList();
        return columns.isEmpty() || random.nextInt(3) == 0 ? null : new Name(any(columns));
    }

    private static boolean hasUserType(Column column) {
        return column.type == ColumnType.ENUM || column.type == ColumnType.COMPOSITE;
    }

    private <T> T any(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }

    private List<Column> shuffled(List<Column> columns) {
        List<Column> copy = new ArrayList<>(columns);
        Collections.shuffle(copy, random);
        return copy;
    }
}
