package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.tables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.TestLease;
import io.millrace.fixture.Waits;
import io.millrace.source.ChangeLog;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import io.millrace.source.SourceMemory;
import io.millrace.store.Lease;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LostLeaseTest {
    private final TestLease lease = new TestLease();

    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @AutoClose
    private final Source deposed = under(lease);

    @AutoClose
    private final Source heir = under(new TestLease());

    @Test
    void theNewOwnerEndsTheSenderAndTheCopyOfAFrozenOwner() {
        deposed.follow(tables("t"));
        ChangeLog frozenLog = deposed.openLog(null, QUIETLY);
        Snapshot frozenSnapshot = deposed.openSnapshot(true, QUIETLY);
        frozenSnapshot.open(PostgresFixture.T);
        String held = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                + " AND application_name LIKE ? AND xact_start IS NOT NULL";
        assertThat(fixture.database.number(held, "%" + lease.holder())).isGreaterThanOrEqualTo(2);
        fixture.sql("INSERT INTO t VALUES (3, 'c', 0)");

        heir.follow(tables("t"));
        ChangeLog log = heir.openLog(null, QUIETLY);

        assertThat(log.start().history()).isEqualTo(frozenLog.start().history());
        assertThat(PostgresFixture.read(log, 1)).hasSize(1);
        Waits.await().until(() -> fixture.database.number(held, "%" + lease.holder()) == 0);
    }

    @Test
    void itChangesNothingAtTheSourceEvenIfItsClockStoodStill() {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY)");
        deposed.follow(tables("t"));
        lease.loseUnnoticed();
        heir.follow(tables("t", "u"));
        ChangeLog log = heir.openLog(null, QUIETLY);

        assertThatThrownBy(() -> deposed.follow(tables("t"))).hasMessageContaining("lost its lease");
        assertThatThrownBy(() -> deposed.openLog(null, QUIETLY)).hasMessageContaining("lost its lease");
        assertThatThrownBy(deposed::dropLog).hasMessageContaining("lost its lease");

        assertThat(fixture.published()).containsExactly("t", "u");
        fixture.sql("INSERT INTO u VALUES (1)");
        assertThat(PostgresFixture.read(log, 1)).hasSize(1);
    }

    private Source under(Lease held) {
        SourceMemory shared = new SourceMemory() {
            @Override
            public Optional<String> recall() {
                return fixture.memory.recall();
            }

            @Override
            public void remember(String text) {
                fixture.memory.remember(text);
            }

            @Override
            public Lease lease() {
                return held;
            }
        };
        return new PostgresSource(
                fixture.pipelineId,
                fixture.database.credentials(),
                shared,
                PostgresFixture.ROW_LIMIT,
                PostgresFixture.TAKEOVER_TIME);
    }
}
