package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.source.Finder;
import io.millrace.source.Lookup;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.Session;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ObjIntConsumer;

/** Looks rows up in tables that its transaction has locked. */
final class FrozenFinder implements Finder.Frozen {
    /** It rightly rests while its documents are written. The copy that it serves has a guard against standing still. */
    private static final Duration NO_STANDSTILL = Duration.ofDays(365);

    private final Session session;
    private final int rowLimit;
    private final Map<TableName, Description> tables = new HashMap<>();
    private final CopyGuard guard;

    FrozenFinder(Server server, Session session, List<TableName> names, int rowLimit) {
        this.session = session;
        this.rowLimit = rowLimit;
        names.forEach(name ->
                tables.computeIfAbsent(name, table -> FrozenTable.lock(session, Description.require(session, table))));
        guard = new CopyGuard(server, session, names.get(0), NO_STANDSTILL);
    }

    @Override
    public void find(Lookup lookup, List<Row> values, ObjIntConsumer<Row> found) {
        Description table = Objects.requireNonNull(tables.get(lookup.schema().name()));
        try {
            new LookupQuery(table, lookup).run(session, rowLimit, values, found);
        } catch (RuntimeException failure) {
            guard.close();
            guard.check();
            throw failure;
        }
    }

    @Override
    public void close() {
        guard.close();
    }
}
