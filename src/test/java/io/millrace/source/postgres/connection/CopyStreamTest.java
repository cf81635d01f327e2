package io.millrace.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.store.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CopyStreamTest {
    /** Pins what {@link CopyStream} assumes of pgjdbc. */
    @ParameterizedTest(name = "TLS {0}")
    @ValueSource(booleans = {false, true})
    void theDriverAndAStreamTakeTurnsOnOneConnection(boolean encrypted) {
        try (PostgresServer postgres =
                        encrypted ? PostgresServer.startWithTls(Certificates.shared()) : PostgresServer.start();
                PostgresConnections server = new PostgresConnections(
                        postgres.admin()
                                .credentials(
                                        PostgresServer.USER,
                                        postgres.address(),
                                        encrypted ? Tls.UNCHECKED : Tls.OFF,
                                        Settings.NONE),
                        Lease.UNCONTESTED,
                        "")) {
            PostgresSession session = server.connect();
            assertThat(session.isTrue("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))
                    .isEqualTo(encrypted);
            session.execute("BEGIN");
            session.execute("CREATE TEMP TABLE mine (n int) ON COMMIT DROP");

            for (int turn = 1; turn <= 3; turn++) {
                session.execute("INSERT INTO mine VALUES (1)");
                // This answer is larger than the driver's buffer.
                assertThat(session.query("SELECT generate_series(1, 10000)", row -> row.getInt(1)))
                        .hasSize(10_000);
                CopyStream stream = session.copy("SELECT count(*) FROM mine", 1000);
                List<String> rows = new ArrayList<>();
                while (!stream.hasEnded()) {
                    if (stream.next(true)) {
                        rows.add(UTF_8.decode(stream.data()).toString());
                    }
                    stream.failIfSilentFor(PostgresSession.READ_TIMEOUT);
                }
                assertThat(rows).containsExactly(turn + "\n");
            }

            assertThat(session.isTrue("SELECT count(*) = 3 FROM mine")).isTrue();
        }
    }

    @Test
    void aConnectionThatFallsSilentIsNoticed() {
        PostgresServer postgres = PostgresServer.shared();
        try (FaultyProxy proxy = FaultyProxy.before(postgres.port());
                PostgresConnections server = new PostgresConnections(
                        postgres.admin().credentials(PostgresServer.USER, proxy.address(), Tls.OFF, Settings.NONE),
                        Lease.UNCONTESTED,
                        "")) {
            PostgresSession session = server.connect();
            proxy.stall();
            CopyStream stream = session.copy("SELECT 1", 1000);

            assertThat(stream.next(true)).isFalse();

            stream.failIfSilentFor(Duration.ofHours(1));
            assertThatThrownBy(() -> stream.failIfSilentFor(Duration.ofMillis(1)))
                    .isInstanceOfSatisfying(
                            PostgresException.class,
                            failure -> assertThat(failure.isConnectionLost()).isTrue());
            proxy.restore();
        }
    }
}
