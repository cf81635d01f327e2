package io.millrace.source.postgres.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.store.Lease;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CopyStreamTest {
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

            stream.requireHeardWithin(Duration.ofHours(1));
            assertThatThrownBy(() -> stream.requireHeardWithin(Duration.ofMillis(1)))
                    .isInstanceOfSatisfying(
                            PostgresException.class,
                            failure -> assertThat(failure.isConnectionLost()).isTrue());
            proxy.restore();
        }
    }
}
