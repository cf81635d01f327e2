package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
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
class UnloggedSpellsTest {
    @AutoClose
    private final Rig rig = new Rig();

    private final List<Baseline> baselines = new ArrayList<>();
    private Source source;
    private ChangeLog log;

    @Test
    void aTruncateIsNoGapAfterARestartAndHidesNoSpellThatFollowsIt() {
        follow("int", "emptied", "refilled", "spell", "bulk_load");
        rig.sql(
                "TRUNCATE emptied",
                "TRUNCATE refilled; INSERT INTO refilled VALUES (1); GRANT SELECT ON refilled TO PUBLIC",
                "TRUNCATE spell",
                spellOf("spell"),
                "TRUNCATE bulk_load; " + spellOf("bulk_load"));
        rig.drain(log);
        assertThat(tablesWithGaps()).containsExactly("spell", "bulk_load");

        Position read = log.position();
        log.confirm(read);
        Patience.await().until(() -> {
            log.next(Rig.EVERYTHING, true);
            return rig.confirmed() >= read.commit();
        });
        log.close();
        source.close();
        rig.awaitSlotReleased();
        start(read);

        assertThat(tablesWithGaps()).containsExactly("spell", "bulk_load");
    }

    @Test
    void vacuumFullOfAnEmptyTableIsNoGapIfItsSequenceStayedLogged() {
        follow("serial", "vacuumed", "spell");
        rig.sql(spellOf("spell"), "DELETE FROM spell", "VACUUM FULL vacuumed, spell");

        boolean sequencesTell = rig.database.number("SHOW server_version_num") >= 150_000;
        assertThat(tablesWithGaps()).isEqualTo(sequencesTell ? List.of("spell") : List.of("vacuumed", "spell"));
    }

    private static String spellOf(String table) {
        return "ALTER TABLE %1$s SET UNLOGGED; INSERT INTO %1$s VALUES (1); ALTER TABLE %1$s SET LOGGED"
                .formatted(table);
    }

    private void follow(String keyType, String... tables) {
        for (String table : tables) {
            rig.sql("CREATE TABLE " + table + " (id " + keyType + " PRIMARY KEY)");
        }
        rig.sql("CREATE PUBLICATION everything FOR ALL TABLES");
        // A transaction in another test's database can hold the horizon back.
        long created = rig.database.number("SELECT xmin::text::int8 FROM pg_publication");
        Patience.await()
                .until(() ->
                        rig.database.number("SELECT pg_snapshot_xmin(pg_current_snapshot())::text::int8") > created);
        start(null);
        try (Snapshot snapshot = source.openSnapshot(true, Rig.QUIETLY)) {
            for (String table : tables) {
                try (Snapshot.TableCopy copy = snapshot.open(Rig.table(table))) {
                    baselines.add(copy.baseline());
                }
            }
        }
        assertThat(tablesWithGaps()).isEmpty();
    }

    private void start(Position after) {
        source = rig.source(rig.credentials(PostgresServer.USER, Map.of("publicationName", "everything")));
        log = source.openLog(after, Rig.QUIETLY);
    }

    /** The first look settles how far the log must be read before the answer is given. */
    private List<String> tablesWithGaps() {
        source.check(baselines);
        rig.drain(log);
        List<TableCheck> checks = source.check(baselines);
        return IntStream.range(0, checks.size())
                .filter(i -> checks.get(i) instanceof TableCheck.ChangesMissed)
                .mapToObj(i -> baselines.get(i).table().name())
                .toList();
    }
}
