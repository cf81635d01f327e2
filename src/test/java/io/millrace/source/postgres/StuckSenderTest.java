package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Patience;
import io.millrace.source.ChangeLog;
import org.junit.jupiter.api.Test;

class StuckSenderTest {
    @Test
    void aSenderWhoseFrozenReaderHasLetItsBuffersFillIsEndedAtTheFirstAttempt() {
        try (Rig rig = new Rig()) {
            rig.follow("t");
            rig.sql("INSERT INTO t SELECT g, repeat('x', 100000), 0 FROM generate_series(3, 300) g");
            Patience.await()
                    .until(() -> rig.database.number(
                                    "SELECT count(*) FROM pg_stat_activity"
                                            + " WHERE datname = current_database() AND lower(wait_event) = 'walsenderwritedata'")
                            == 1);

            ChangeLog log = rig.source(rig.database.credentials()).openLog(null, Rig.QUIETLY);

            assertThat(Rig.read(log, 1)).hasSize(1);
        }
    }
}
