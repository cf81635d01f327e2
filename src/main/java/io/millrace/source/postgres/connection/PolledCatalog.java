package io.millrace.source.postgres.connection;

import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A reading of the catalogue that is asked for every few seconds. It takes a dozen queries, so it is repeated only if
 * something has happened on the server: no catalogue changes without the end of a transaction that wrote.
 */
public final class PolledCatalog<Q, A> {
    private static final String MOMENT = """
            SELECT concat_ws(' ', pg_current_snapshot(), pg_postmaster_start_time(), pg_conf_load_time(),
                pg_is_in_recovery(), (SELECT count(*) FROM pg_get_replication_slots()),
                (SELECT count(*) FROM pg_stat_get_wal_senders()))
            """;

    private final PostgresConnections server;
    private final BiFunction<PostgresSession, Q, A> read;
    private volatile @Nullable Reading<Q, A> last;

    public PolledCatalog(PostgresConnections server, BiFunction<PostgresSession, Q, A> read) {
        this.server = server;
        this.read = read;
    }

    public A answer(Q question) {
        // Asked first, so that whatever happens during the reading leads to another.
        String moment = server.peek(session -> session.queryOne(MOMENT, row -> row.getString(1)));
        Reading<Q, A> reading = last;
        if (reading == null || !reading.moment.equals(moment) || !reading.question.equals(question)) {
            reading = new Reading<>(moment, question, server.readAtOnce(session -> read.apply(session, question)));
            last = reading;
        }
        return reading.answer;
    }

    private record Reading<Q, A>(String moment, Q question, A answer) {}
}
