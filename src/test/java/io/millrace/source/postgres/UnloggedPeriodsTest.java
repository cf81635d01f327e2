package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Position;
import io.millrace.source.Baseline;
import io.millrace.source.ChangeLog;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import io.millrace.source.TableCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * A publication of all tables lets a table be unlogged for a while. The tables here have no TOAST
 * table, which would tell that from maintenance.
 */
class UnloggedPeriodsTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    private final List<Baseline> baselines = new ArrayList<>();
    private Source source;
    private ChangeLog log;

    @Test
    void aTruncateIsNoGapAfterARestartAndHidesNoSpellThatFollowsIt() {
        follow("int", "emptied", "refilled", "spell", "bulk_load");
        fixture.sql(
                "TRUNCATE emptied",
                "TRUNCATE refilled; INSERT INTO refilled VALUES (1); GRANT SELECT ON refilled TO PUBLIC",
                "TRUNCATE spell",
                spellOf("spell"),
                "TRUNCATE bulk_load; " + spellOf("bulk_load"));
        fixture.drain(log);
        assertThat(tablesWithGaps()).containsExactly("spell", "bulk_load");

        Position read = log.position();
        log.confirm(read);
        Waits.await().until(() -> {
            log.next(PostgresFixture.EVERYTHING, true);
            return fixture.confirmed() >= read.commit();
        });
        log.close();
        source.close();
        fixture.awaitSlotReleased();
        start(read);

        assertThat(tablesWithGaps()).containsExactly("spell", "bulk_load");
    }

    @Test
    void vacuumFullOfAnEmptyTableIsNoGapIfItsSequenceStayedLogged() {
        follow("serial", "vacuumed", "spell");
        fixture.sql(spellOf("spell"), "DELETE FROM spell", "VACUUM FULL vacuumed, spell");

        boolean sequencesTell = fixture.database.number("SHOW server_version_num") >= 150_000;
        assertThat(tablesWithGaps()).isEqualTo(sequencesTell ? List.of("spell") : List.of("vacuumed", "spell"));
    }

    private static String spellOf(String table) {
        return "ALTER TABLE %1$s SET UNLOGGED; INSERT INTO %1$s VALUES (1); ALTER TABLE %1$s SET LOGGED"
                .formatted(table);
    }

    private void follow(String keyType, String... tables) {
        for (String table : tables) {
            fixture.sql("CREATE TABLE " + table + " (id " + keyType + " PRIMARY KEY)");
        }
        fixture.sql("CREATE PUBLICATION everything FOR ALL TABLES");
        // A transaction in another test's database can hold the horizon back.
        long created = fixture.database.number("SELECT xmin::text::int8 FROM pg_publication");
        Waits.await()
                .until(() -> fixture.database.number("SELECT pg_snapshot_xmin(pg_current_snapshot())::text::int8")
                        > created);
        start(null);
        try (Snapshot snapshot = source.openSnapshot(true, PostgresFixture.QUIETLY)) {
            for (String table : tables) {
                try (Snapshot.TableCopy copy = snapshot.open(PostgresFixture.table(table))) {
                    baselines.add(copy.baseline());
                }
            }
        }
        assertThat(tablesWithGaps()).isEmpty();
    }

    private void start(Position after) {
        source = fixture.source(fixture.credentials(PostgresServer.USER, Map.of("publicationName", "everything")));
        log = source.openLog(after, PostgresFixture.QUIETLY);
    }

    /** The first look settles how far the log must be read before the answer is given. */
    private List<String> tablesWithGaps() {
        source.check(baselines);
        fixture.drain(log);
        List<TableCheck> checks = source.check(baselines);
        return IntStream.range(0, checks.size())
                .filter(i -> checks.get(i) instanceof TableCheck.ChangesMissed)
                .mapToObj(i -> baselines.get(i).table().name())
                .toList();
    }
}
