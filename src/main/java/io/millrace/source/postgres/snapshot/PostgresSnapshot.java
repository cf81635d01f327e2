package io.millrace.source.postgres.snapshot;

import io.millrace.change.Position;
import io.millrace.change.TableName;
import io.millrace.source.Finder;
import io.millrace.source.Snapshot;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.connection.Sql;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** An open transaction that holds no table, and lends its view of the database to the copy of each. */
public final class PostgresSnapshot implements Snapshot {
    private final Server server;
    private final String publication;
    private final int rowLimit;
    private final Position cut;
    private final Session holder;
    private final String exported;
    private final Set<Session> copies = ConcurrentHashMap.newKeySet();

    /** @param slotSnapshot the name of the snapshot that belongs to the cut; empty for the present moment */
    public PostgresSnapshot(Server server, String publication, int rowLimit, Position cut, String slotSnapshot) {
        this.server = server;
        this.publication = publication;
        this.rowLimit = rowLimit;
        this.cut = cut;
        Session session = server.connect();
        holder = session;
        // Exported anew, so that the slot which made it can go at once.
        exported = session.closeOnFailure(() -> {
            session.begin(begin(slotSnapshot));
            return session.queryOne("SELECT pg_export_snapshot()", row -> row.getString(1));
        });
    }

    @Override
    public TableCopy open(TableName table) {
        return lend(session ->
                new PostgresCopy(server, session, FrozenTable.lock(session, table), cut, publication, rowLimit));
    }

    @Override
    public Finder.Frozen finder(List<TableName> tables) {
        return lend(session -> new FrozenFinder(server, session, tables, rowLimit));
    }

    private <T> T lend(Function<Session, T> borrower) {
        Session session = server.connect();
        copies.removeIf(Session::isClosed);
        copies.add(session);
        return session.closeOnFailure(() -> {
            session.begin(begin(exported));
            return borrower.apply(session);
        });
    }

    @Override
    public void close() {
        holder.close();
        copies.forEach(Session::close);
    }

    private static String begin(String snapshot) {
        return Session.BEGIN_FROZEN + (snapshot.isEmpty() ? "" : "; SET TRANSACTION SNAPSHOT " + Sql.literal(snapshot));
    }
}
