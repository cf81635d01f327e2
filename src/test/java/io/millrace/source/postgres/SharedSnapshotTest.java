package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.copy;
import static io.millrace.source.postgres.PostgresFixture.problemOf;
import static io.millrace.source.postgres.PostgresFixture.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.source.Snapshot;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SharedSnapshotTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @Test
    void tablesCopiedInTurnShareAConnectionAndAMomentButNoLock() {
        fixture.sql("CREATE TABLE a AS SELECT 1 x; CREATE TABLE b AS SELECT 2 x; CREATE TABLE c AS SELECT 3 x");
        String open = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
                + " AND state = 'idle in transaction' ORDER BY pid";
        try (Snapshot snapshot = fixture.source.openSnapshot(false, QUIETLY)) {
            snapshot.expect(List.of(table("a"), table("b"), table("c")));
            assertThat(copy(snapshot, table("a"))).containsExactly("('1')");
            List<String> connections = fixture.database.column(open);

            fixture.sql("SET lock_timeout = '1s'; DROP TABLE a; UPDATE b SET x = 0; TRUNCATE c");

            assertThat(copy(snapshot, table("b"))).containsExactly("('2')");
            assertThat(fixture.database.column(open)).hasSize(2).isEqualTo(connections);
            assertThat(problemOf(() -> snapshot.open(table("c"))).message()).contains("rewritten or altered");
        }
    }

    @Test
    void aColumnThatIsAddedAfterTheSnapshotIsNotInTheCopy() {
        fixture.sql("CREATE TABLE a AS SELECT 1 x");
        try (Snapshot snapshot = fixture.source.openSnapshot(false, QUIETLY)) {
            fixture.sql("UPDATE a SET x = 2; ALTER TABLE a ADD y int DEFAULT 7");

            assertThat(copy(snapshot, table("a"))).containsExactly("('1')");
        }
    }
}
