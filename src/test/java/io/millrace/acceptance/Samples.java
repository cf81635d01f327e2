package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.Limit;
import io.lettuce.core.Range;
import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.Map;

/** The table that most tests use, and ways to look at what it becomes. */
final class Samples {
    static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text, n int)";
    static final String TWO_ROWS = "INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0)";
    static final String ENTITY = "public.t";
    static final String STREAM = "public:t";

    private Samples() {}

    /** Replicates the table with its two rows. */
    static Scenario running(Scenario scenario, String... beforeStart) {
        scenario.sql(TABLE, TWO_ROWS);
        scenario.sql(beforeStart);
        scenario.replicate(ENTITY);
        return scenario;
    }

    static String insertRows(int first, int last) {
        return "INSERT INTO t SELECT g, 'row ' || g, 0 FROM generate_series(%d, %d) g".formatted(first, last);
    }

    static String key(int id) {
        return "public::t::" + id;
    }

    static void awaitBothMatch(Scenario scenario) {
        scenario.awaitHashesMatch("t");
        scenario.awaitStreamMatches("t");
    }

    /** Each entry as its operation and id: {@code insert 1}, or {@code truncate}. */
    static List<String> story(List<Map<String, String>> entries) {
        return entries.stream()
                .map(entry -> (entry.get("_op") + " " + entry.getOrDefault("id", "")).strip())
                .toList();
    }

    /** The number of entries that the stream has once a last change, made now, has reached it; without that one. */
    static long settledLength(Scenario scenario) {
        scenario.sql("INSERT INTO t SELECT least(min(id), 0) - 1, 'last', 0 FROM t");
        String id = scenario.database().value("SELECT min(id) FROM t");
        scenario.await(() -> assertThat(scenario.redis().commands().xrevrange(STREAM, Range.unbounded(), Limit.from(1)))
                .anyMatch(entry -> id.equals(entry.getBody().get("id"))));
        return scenario.redis().commands().xlen(STREAM) - 1;
    }

    /** Waits until the source has been told that it may forget all that it has logged so far. */
    static void awaitLogReleased(Scenario scenario) {
        String end = scenario.database().value("SELECT pg_current_wal_lsn()");
        String released =
                "SELECT confirmed_flush_lsn >= ?::pg_lsn FROM pg_replication_slots WHERE database = current_database()";
        scenario.await(
                () -> assertThat(scenario.database().column(released, end)).containsExactly("t"));
    }
}
