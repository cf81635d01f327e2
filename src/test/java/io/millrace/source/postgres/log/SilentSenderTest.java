package io.millrace.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.ChangeLog;
import io.millrace.source.SourceMemory;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.store.Lease;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The WAL sender sends no changes, for a reason that another connection can see. */
@Tag("slow")
class SilentSenderTest {
    /** Shorter than a lock takes to become a warning, so a reader that gave up on silence would never show that. */
    private static final Duration SILENCE = Duration.ofMillis(2500);

    @AutoClose
    private PostgresConnections server;

    @Test
    void aSenderThatIsSilentButAliveIsWaitedFor() throws SQLException {
        try (PostgresDatabase database = PostgresServer.shared().createDatabase();
                ChangeLog log = open(database, Map.of(), SILENCE);
                Connection locker = database.connect();
                Connection writer = database.connect()) {
            // The lock silences any version's sender, as a table rewrite does on 14 and 15.
            locker.setAutoCommit(false);
            locker.createStatement().execute("LOCK pg_publication_rel");
            writer.createStatement().execute("INSERT INTO t VALUES (1)");

            assertThat(awaitStall(log).message()).contains("waits for a lock");
            locker.rollback();

            assertThat(awaitChange(log).after()).hasToString("('1')");
            assertThat(log.stall()).isEmpty();
        }
    }

    @Test
    void aConnectionThatIsSilentWhileItsSenderIdlesIsGivenUp() {
        try (PostgresDatabase database = PostgresServer.shared().createDatabase();
                FaultyProxy proxy = FaultyProxy.before(database.server().port());
                ChangeLog log = open(
                        database, Map.of("replicationPort", "" + proxy.address().port()), SILENCE)) {
            proxy.stall();

            assertThatThrownBy(() -> awaitChange(log)).isInstanceOf(ProblemException.class);
        }
    }

    @Test
    void aStandbyThatHoldsChangesBackIsNamed() {
        assumeTrue(PostgresServer.shared().majorVersion() >= 17, "Earlier servers lack the setting");
        try (PostgresServer primary = PostgresServer.start();
                PostgresDatabase database = primary.createDatabase();
                ChangeLog log = open(database, Map.of(), Duration.ofMinutes(1))) {
            database.execute(
                    "SELECT pg_create_physical_replication_slot('fallen', true)",
                    "ALTER SYSTEM SET synchronized_standby_slots = 'fallen'",
                    "SELECT pg_reload_conf()");
            Waits.await()
                    .until(() ->
                            database.value("SHOW synchronized_standby_slots").equals("fallen"));
            database.execute("INSERT INTO t VALUES (1)");

            assertThat(awaitStall(log).message()).contains("synchronized_standby_slots", "\"fallen\"");
            database.execute("ALTER SYSTEM RESET synchronized_standby_slots", "SELECT pg_reload_conf()");

            assertThat(awaitChange(log).after()).hasToString("('1')");
            assertThat(log.stall()).isEmpty();
        }
    }

    private ChangeLog open(PostgresDatabase database, Map<String, String> options, Duration silence) {
        database.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE t");
        Credentials credentials =
                database.credentials(PostgresServer.USER, database.server().address(), Tls.OFF, new Settings(options));
        LogNames names =
                new LogNames("silent", "s" + UUID.randomUUID().toString().substring(0, 8), "p");
        server = new PostgresConnections(credentials, Lease.UNCONTESTED, names.slot());
        SourceMemory none = new SourceMemory() {
            @Override
            public Optional<String> recall() {
                return Optional.empty();
            }

            @Override
            public void remember(String text) {}
        };
        return new SlotManager(server, names, none, 1 << 20, Duration.ZERO).open(null, problem -> {}, silence);
    }

    private static Change awaitChange(ChangeLog log) {
        return Waits.await().until(() -> log.next(TableSchema::columns, true), Objects::nonNull);
    }

    private static Problem awaitStall(ChangeLog log) {
        return Waits.await()
                .until(
                        () -> {
                            assertThat(log.next(TableSchema::columns, true)).isNull();
                            return log.stall();
                        },
                        Optional::isPresent)
                .orElseThrow();
    }
}
