package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.TableSchema;
import io.millrace.source.ChangeLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DeferrableKeyTest {
    private static final ChangeLog.Interest BY_PRIMARY_KEY = new ChangeLog.Interest() {
        @Override
        public List<Column> columnsOf(TableSchema table) {
            return table.columns();
        }

        @Override
        public boolean isKeyedBy(TableSchema table, List<Column> columns) {
            return true;
        }
    };

    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    private final Map<String, String> mirror = new HashMap<>();
    private ChangeLog log;

    @BeforeEach
    void follow() {
        fixture.sql(
                "CREATE TABLE d (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text); ALTER TABLE d REPLICA IDENTITY FULL");
        log = fixture.follow("d", "t");
        commit("INSERT INTO d VALUES (1, 'a'), (2, 'b'), (3, 'c')");
    }

    @Test
    void swapsAndRotationsNeverPutTwoRowsOnOneKey() {
        assertThat(PostgresFixture.texts(commit("UPDATE d SET id = 3 - id WHERE id < 3")))
                .containsExactly(
                        "DELETE d from ('1', 'a')",
                        "DELETE d from ('2', 'b')",
                        "INSERT d ('2', 'a')",
                        "INSERT d ('1', 'b')");
        commit("UPDATE d SET id = id % 3 + 1");
        assertThat(PostgresFixture.texts(commit("UPDATE d SET v = 'z' WHERE id = 1")))
                .containsExactly("UPDATE d from ('1', 'c') ('1', 'z')");
    }

    @Test
    void aRowThatOnlyPassesThroughAKeyLeavesItsOwnerAlone() {
        assertThat(commit("INSERT INTO d VALUES (1, 'guest'); DELETE FROM d WHERE v = 'guest'"))
                .isEmpty();
        commit(
                "UPDATE d SET id = 2 WHERE id = 1; UPDATE d SET v = v || '!' WHERE id = 2; UPDATE d SET id = 9 WHERE v = 'a!'");
    }

    @Test
    void aTruncateOrANewColumnInTheTransactionKeepsItsPlace() {
        commit("INSERT INTO d VALUES (7, 'x'); TRUNCATE d; INSERT INTO d VALUES (8, 'y')");
        commit("INSERT INTO d VALUES (4, 'x'), (5, 'x'); ALTER TABLE d ADD n int; UPDATE d SET v = 'w' WHERE id = 4;"
                + " DELETE FROM d WHERE id = 5");
    }

    @Test
    void aKeyThatBecomesDeferrableIsNoticedAtOnce() {
        commit("ALTER TABLE d DROP CONSTRAINT d_pkey, ADD PRIMARY KEY (id); UPDATE d SET v = 'z' WHERE id = 3");
        commit("ALTER TABLE d DROP CONSTRAINT d_pkey, ADD PRIMARY KEY (id) DEFERRABLE; UPDATE d SET id = 4 - id");
    }

    @Test
    void randomTransactionsLeaveTheTable() {
        Random random = new Random(1);
        for (int round = 0; round < 25; round++) {
            StringBuilder sql = new StringBuilder();
            for (int step = 0; step < 12; step++) {
                String where = " WHERE id = " + random.nextInt(4)
                        + (random.nextBoolean() ? ";" : " AND v = '" + random.nextInt(2) + "';");
                sql.append(
                        switch (random.nextInt(5)) {
                            case 0 -> "DELETE FROM d" + where;
                            case 1 -> "UPDATE d SET id = " + random.nextInt(4) + where;
                            case 2 -> "UPDATE d SET v = '" + random.nextInt(2) + "'" + where;
                            default -> "INSERT INTO d VALUES (" + random.nextInt(4) + ", '" + random.nextInt(2) + "');";
                        });
            }
            commit(sql + "DELETE FROM d USING d AS other WHERE d.id = other.id AND d.ctid "
                    + (round % 2 == 0 ? "<" : ">") + " other.ctid");
        }
    }

    @Test
    void aLargeTransactionThatIsReadAgainFromAnyPointGoesOnWithTheSameChanges() {
        commit("INSERT INTO d SELECT g, repeat(md5(g::text), 10) FROM generate_series(4, 12000) g");
        List<Change> whole = commit("UPDATE d SET id = id % 12000 + 1");

        for (int read : new int[] {5000, 12000, 20000}) {
            log.close();
            log = fixture.open(whole.get(read - 1).position());
            List<Change> rest = ofTable(readTransaction());

            List<Change> expected = whole.subList(read, whole.size());
            assertThat(rest.stream().map(Change::position).toList())
                    .isEqualTo(expected.stream().map(Change::position).toList());
            assertThat(PostgresFixture.texts(rest)).isEqualTo(PostgresFixture.texts(expected));
        }
    }

    /** Applies the changes strictly: an insert must find its key free, and any other change must find its old row. */
    private List<Change> commit(String transaction) {
        fixture.sql(transaction + "; INSERT INTO t SELECT max(id) + 1 FROM t");
        List<Change> changes = readTransaction();
        List<Change> ofTable = ofTable(changes);
        for (Change change : ofTable) {
            if (change.operation() == Operation.TRUNCATE) {
                mirror.clear();
            }
            if (change.before().isPresent()) {
                assertThat(mirror.remove(change.before().text(0)))
                        .isEqualTo(change.before().text(1));
            }
            if (change.after().isPresent()) {
                assertThat(mirror.put(change.after().text(0), change.after().text(1)))
                        .isNull();
            }
        }
        assertThat(mirror.entrySet().stream().map(Object::toString).sorted().toList())
                .isEqualTo(fixture.database.column("SELECT id || '=' || v FROM d").stream()
                        .sorted()
                        .toList());
        assertThat(changes.stream().map(Change::position).toList()).isSorted();
        return ofTable;
    }

    private static List<Change> ofTable(List<Change> changes) {
        return changes.stream()
                .filter(change -> change.schema().name().name().equals("d"))
                .filter(change -> change.audience() != Change.Audience.INSERT_STREAMS)
                .toList();
    }

    private List<Change> readTransaction() {
        List<Change> changes = new ArrayList<>();
        Waits.await().until(() -> {
            for (Change change = log.next(BY_PRIMARY_KEY, true);
                    change != null;
                    change = log.next(BY_PRIMARY_KEY, false)) {
                changes.add(change);
            }
            return !changes.isEmpty() && log.position().isBetweenTransactions();
        });
        return changes;
    }
}
