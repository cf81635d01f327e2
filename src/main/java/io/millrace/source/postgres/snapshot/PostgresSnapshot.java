package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.source.Baseline;
import io.millrace.source.Finder;
import io.millrace.source.Snapshot;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.ServerException;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.connection.Sql;
import io.millrace.source.postgres.log.Sightings;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An open transaction that holds no table, and lends its view of the database to the copy of each. */
public final class PostgresSnapshot implements Snapshot {
    private final Server server;
    private final Sightings sightings;
    private final String publication;
    private final int rowLimit;
    private final Position cut;
    private final Session holder;
    private final String exported;
    private final Set<Session> copies = ConcurrentHashMap.newKeySet();
    private final Deque<Session> spare = new ConcurrentLinkedDeque<>();
    private volatile List<TableName> expected = List.of();
    private @Nullable FrozenCatalog catalog;

    /** @param slotSnapshot the name of the snapshot that belongs to the cut; empty for the present moment */
    public PostgresSnapshot(
            Server server, Sightings sightings, String publication, int rowLimit, Position cut, String slotSnapshot) {
        this.server = server;
        this.sightings = sightings;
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
    public void expect(Collection<TableName> tables) {
        expected = List.copyOf(tables);
    }

    @Override
    public TableCopy open(TableName table) {
        return lend(session -> {
            FrozenCatalog known = catalog(session);
            Description description = FrozenTable.lock(session, known.describe(session, table));
            sightings.follow(Map.of(table, description.relation().oid()));
            Baseline baseline = known.baseline(session, description, cut);
            return new PostgresCopy(server, session, description, cut, baseline, rowLimit, this::takeBack);
        });
    }

    @Override
    public Finder.Frozen finder(List<TableName> tables) {
        return lend(session -> new FrozenFinder(server, session, tables, rowLimit));
    }

    private synchronized FrozenCatalog catalog(Session session) {
        if (catalog == null) {
            catalog = FrozenCatalog.read(session, expected, publication);
            // All tables are stored at once, so that each copy finds its own already there.
            sightings.follow(catalog.oids());
        }
        return catalog;
    }

    private <T> T lend(Function<Session, T> borrower) {
        Session reused = spare.poll();
        Session session = reused == null ? connect() : reused;
        return session.closeOnFailure(() -> borrower.apply(session));
    }

    private Session connect() {
        Session session = server.connect();
        copies.removeIf(Session::isClosed);
        copies.add(session);
        return session.closeOnFailure(() -> {
            session.begin(begin(exported));
            session.execute("SAVEPOINT unlocked");
            return session;
        });
    }

    /** A new connection costs more than a small table. The rollback lets go of the table and undoes the copy's settings. */
    private void takeBack(Session session) {
        try {
            session.awaitAnswers(Session.QUERY_PATIENCE);
            session.execute("ROLLBACK TO unlocked");
            spare.push(session);
        } catch (ServerException lostAfterTheLastRow) {
            session.close();
        }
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
