package io.millrace.source.postgres.snapshot;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
import io.millrace.model.change.TableName;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.sql.CopyGuard;
import io.millrace.store.Lease;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PostgresCopyGuardTest {
    @Test
    void aCopyThatStandsStillIsEnded() {
        try (PostgresConnections server =
                new PostgresConnections(PostgresServer.shared().admin().credentials(), Lease.UNCONTESTED, "")) {
            PostgresSession session = server.connect();
            CopyGuard guard =
                    PostgresLockProbe.guard(server, session, new TableName("public", "t"), Duration.ofMillis(1));

            Waits.await().until(session::isClosed);

            assertThatThrownBy(guard::check).hasMessageContaining("stood still");
        }
    }
}
