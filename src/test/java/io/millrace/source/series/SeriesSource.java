package io.millrace.source.series;

import static java.util.stream.Collectors.toMap;

import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import io.millrace.source.Baseline;
import io.millrace.source.Catalog;
import io.millrace.source.ChangeLog;
import io.millrace.source.KeyOrder;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import io.millrace.source.TableCheck;
import io.millrace.source.TableScan;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Has one table, {@code numbers}, whose rows count up to {@code last} and never change. It opens no connection. */
record SeriesSource(String schema, long last) implements Source, Catalog, Snapshot {
    private static final Column NUMBER = new Column(1, "n", DataType.LONG, "number", true);
    private static final Position END_OF_LOG = new Position(1, 1, 0);

    private TableName name() {
        return new TableName(schema, "numbers");
    }

    private Table table() {
        return new Table(
                new TableSchema(name(), TableSchema.NO_ID, List.of(NUMBER)),
                Table.Kind.TABLE,
                List.of(new Table.Detail(false, false, true, 0, 0, 0)),
                List.of(NUMBER),
                List.of(List.of(NUMBER)),
                Set.of(NUMBER));
    }

    @Override
    public Catalog catalog() {
        return this;
    }

    @Override
    public List<String> schemas() {
        return List.of(schema);
    }

    @Override
    public String defaultSchema() {
        return schema;
    }

    @Override
    public List<TableName> tables(String wanted) {
        return wanted.equals(schema) ? List.of(name()) : List.of();
    }

    @Override
    public Map<TableName, Table> describe(Collection<TableName> tables) {
        return tables.contains(name()) ? Map.of(name(), table()) : Map.of();
    }

    @Override
    public List<String> howToLogOldValues(Table table, List<Column> columns) {
        throw new AssertionError("The only column is the key");
    }

    @Override
    public Map<DataType, List<String>> typeNames() {
        return Map.of(NUMBER.type(), List.of(NUMBER.sourceType()));
    }

    @Override
    public void test() {}

    @Override
    public List<Finding> preflight(Collection<TableName> tables) {
        return List.of();
    }

    @Override
    public Map<TableName, List<Finding>> examine(Collection<TableName> tables) {
        return tables.stream().collect(toMap(table -> table, table -> List.of()));
    }

    @Override
    public Map<TableName, Problem> follow(Set<TableName> tables) {
        return Map.of();
    }

    @Override
    public ChangeLog openLog(Position after, Consumer<Problem> waiting) {
        return new IdleLog();
    }

    @Override
    public Snapshot openSnapshot(boolean withCut, Consumer<Problem> waiting) {
        return this;
    }

    @Override
    public TableCopy open(TableName table) {
        return new Copy(this);
    }

    @Override
    public TableScan.Group scan(Collection<TableName> tables, boolean inLog) {
        return table -> new Copy(this);
    }

    @Override
    public List<Row> fetch(TableSchema columns, List<Integer> keyCells, List<Row> rows, Transaction seenUpTo) {
        return rows.stream()
                .map(row -> Long.parseLong(row.text(0)) <= last ? row : Row.NONE)
                .toList();
    }

    @Override
    public List<TableCheck> check(List<Baseline> baselines) {
        return baselines.stream()
                .<TableCheck>map(baseline -> new TableCheck.Intact(table(), baseline, Set.of()))
                .toList();
    }

    @Override
    public OptionalLong retainedBytes() {
        return OptionalLong.empty();
    }

    @Override
    public String logIdentity() {
        return schema;
    }

    @Override
    public void dropLog() {}

    @Override
    public void close() {}

    private static final class IdleLog implements ChangeLog {
        @Override
        public Position start() {
            return END_OF_LOG;
        }

        @Override
        public Change next(Interest interest, boolean wait) {
            LockSupport.parkNanos(wait ? Duration.ofMillis(100).toNanos() : 0);
            return null;
        }

        @Override
        public Position position() {
            return END_OF_LOG;
        }

        @Override
        public long caughtUpAtMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public void confirm(Position position) {}

        @Override
        public void close() {}
    }

    private static final class Copy implements TableCopy, TableScan {
        private final SeriesSource source;
        private long number;

        Copy(SeriesSource source) {
            this.source = source;
        }

        @Override
        public Position describedAt() {
            return END_OF_LOG;
        }

        @Override
        public Position position() {
            return END_OF_LOG;
        }

        @Override
        public Writers presentWriters() {
            return Writers.NONE;
        }

        @Override
        public Optional<KeyOrder> orderWithin(List<Column> key) {
            return Optional.empty();
        }

        @Override
        public Position cut() {
            return END_OF_LOG;
        }

        @Override
        public Table table() {
            return source.table();
        }

        @Override
        public Baseline baseline() {
            return new Baseline(source.name(), "");
        }

        @Override
        public long estimatedRows() {
            return source.last();
        }

        @Override
        public void requireUnique(List<Column> columns) {}

        @Override
        public void start(TableSchema projection) {}

        @Override
        public Row next() {
            return number == source.last()
                    ? null
                    : new Row.Builder().add(String.valueOf(++number)).build();
        }

        @Override
        public void close() {}
    }
}
