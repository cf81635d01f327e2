package io.millrace.source.mysql;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import io.millrace.source.Baseline;
import io.millrace.source.Catalog;
import io.millrace.source.ChangeLog;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import io.millrace.source.SourceMemory;
import io.millrace.source.TableCheck;
import io.millrace.source.mysql.catalog.Cascade;
import io.millrace.source.mysql.catalog.Description;
import io.millrace.source.mysql.catalog.Descriptions;
import io.millrace.source.mysql.catalog.ServerCatalog;
import io.millrace.source.mysql.connection.Server;
import io.millrace.source.mysql.connection.Session;
import io.millrace.source.mysql.connection.Sql;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.log.Binlog;
import io.millrace.source.mysql.log.Followed;
import io.millrace.source.mysql.log.Note;
import io.millrace.source.mysql.snapshot.Copied;
import io.millrace.source.mysql.snapshot.RowFetcher;
import io.millrace.source.mysql.snapshot.TableReader;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Brings the parts together; each has one of the seam's jobs. */
public final class BinlogSource implements Source {
    private final Flavor flavor;
    private final RowLimit rowLimit;
    private final Server server;
    private final Binlog binlog;

    private BinlogSource(Flavor flavor, Credentials credentials, SourceMemory memory, RowLimit rowLimit) {
        this.flavor = flavor;
        this.rowLimit = rowLimit;
        server = new Server(flavor.product(), credentials, flavor::greet);
        binlog = new Binlog(server, flavor, memory, rowLimit);
    }

    public static Source create(Flavor flavor, Credentials credentials, SourceMemory memory) {
        return new BinlogSource(flavor, credentials, memory, RowLimit.ofHeap());
    }

    @Override
    public Catalog catalog() {
        return new ServerCatalog(server);
    }

    @Override
    public void test() {
        server.read(session -> session.value("SELECT 1"));
    }

    @Override
    public List<Finding> preflight(Collection<TableName> tables) {
        return Preflight.run(server, flavor, tables);
    }

    @Override
    public Map<TableName, List<Finding>> examine(Collection<TableName> tables) {
        return Preflight.examine(server, flavor, tables);
    }

    @Override
    public Map<TableName, Problem> follow(Set<TableName> tables) {
        ServerState state = server.read(session -> ServerState.read(session, flavor));
        Map<TableName, Description> described = server.read(session -> Descriptions.of(session, tables));
        // A refused table is watched too, so that what it misses meanwhile is noted.
        Followed followed =
                Followed.of(tables, server.read(session -> Cascade.reaching(session, tables)), state.nameCase());
        binlog.follow(followed, described);
        Optional<Problem> ofServer = state.firstUnmet().or(state::filterProblem);
        Map<TableName, Problem> refused = new HashMap<>();
        for (TableName table : tables) {
            ofServer.or(() -> state.whyNotFollowed(table, described.get(table)))
                    .or(() -> followed.whyNotSpelled(table))
                    .ifPresent(problem -> refused.put(table, problem));
        }
        return refused;
    }

    @Override
    public ChangeLog openLog(@Nullable Position after, Consumer<Problem> waiting) {
        server.read(session -> ServerState.read(session, flavor)).firstUnmet().ifPresent(problem -> {
            throw problem.exception();
        });
        return binlog.open(after);
    }

    /** Connections cannot share a view, so each table is frozen when it is opened. */
    @Override
    public Snapshot openSnapshot(boolean withCut, Consumer<Problem> waiting) {
        return new Snapshot() {
            @Override
            public TableCopy open(TableName table) {
                return new TableReader(
                        server, table, rowLimit, binlog.lastStrayEvent(), reader -> freeze(reader, table, withCut));
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public List<Row> fetch(TableSchema schema, List<Integer> keyCells, List<Row> rows, Transaction seenUpTo) {
        binlog.awaitVisible(seenUpTo);
        return new RowFetcher(server, rowLimit).fetch(schema, keyCells, rows);
    }

    @Override
    public List<TableCheck> check(List<Baseline> baselines) {
        // The notes are taken first, so that the catalogue has every column that they name.
        Map<TableName, Map<Note, Position>> notes = binlog.notes().entrySet().stream()
                .collect(groupingBy(entry -> entry.getKey().table(), toMap(Map.Entry::getKey, Map.Entry::getValue)));
        Map<TableName, Description> described = server.read(session ->
                Descriptions.of(session, baselines.stream().map(Baseline::table).toList()));
        long now = System.currentTimeMillis();
        return baselines.stream()
                .map(baseline -> {
                    Description table = described.get(baseline.table());
                    return table == null
                            ? new TableCheck.Gone(Description.missing(baseline.table()))
                            : Copied.check(baseline, table, notes.getOrDefault(table.name(), Map.of()), now);
                })
                .toList();
    }

    @Override
    public OptionalLong retainedBytes() {
        return OptionalLong.of(0);
    }

    /** Nothing is kept at the server, so there is nothing to tell apart, and an old server need not be reachable. */
    @Override
    public String logIdentity() {
        return flavor.product();
    }

    @Override
    public void dropLog() {}

    @Override
    public void close() {
        server.close();
    }

    private Position freeze(Session reader, TableName table, boolean withCut) {
        if (withCut) {
            return binlog.cut(() -> flavor.freeze(server, reader, table).count());
        }
        reader.execute(Sql.CONSISTENT_READ);
        return Position.START;
    }
}
