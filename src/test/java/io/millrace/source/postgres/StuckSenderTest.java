package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Waits;
import io.millrace.source.ChangeLog;
import org.junit.jupiter.api.Test;

class StuckSenderTest {
    @Test
    void aSenderWhoseFrozenReaderHasLetItsBuffersFillIsEndedAtTheFirstAttempt() {
        try (PostgresFixture fixture = new PostgresFixture()) {
            fixture.follow("t");
            fixture.sql("INSERT INTO t SELECT g, repeat('x', 100000), 0 FROM generate_series(3, 300) g");
            Waits.await()
                    .until(() -> fixture.database.number(
                                    "SELECT count(*) FROM pg_stat_activity"
                                            + " WHERE datname = current_database() AND lower(wait_event) = 'walsenderwritedata'")
                            == 1);

            ChangeLog log = fixture.source(fixture.database.credentials()).openLog(null, PostgresFixture.QUIETLY);

            assertThat(PostgresFixture.read(log, 1)).hasSize(1);
        }
    }
}
