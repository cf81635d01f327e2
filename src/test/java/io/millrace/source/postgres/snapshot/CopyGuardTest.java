package io.millrace.source.postgres.snapshot;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.TableName;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.Session;
import io.millrace.store.Lease;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CopyGuardTest {
    @Test
    void aCopyThatStandsStillIsEnded() {
        try (Server server = new Server(PostgresServer.shared().admin().credentials(), Lease.UNCONTESTED, "")) {
            Session session = server.connect();
            CopyGuard guard = new CopyGuard(server, session, new TableName("public", "t"), Duration.ofMillis(1));

            Patience.await().until(session::isClosed);

            assertThatThrownBy(guard::check).hasMessageContaining("stood still");
        }
    }
}
