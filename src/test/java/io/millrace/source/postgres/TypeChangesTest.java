package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.source.Baseline;
import io.millrace.source.ChangeLog;
import io.millrace.source.TableCheck;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Values whose text depends on the catalogue or on the database's currency. */
class TypeChangesTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    private Baseline baseline;

    @Test
    void aChangedCompositeOrLabelIsNoticedAtAnyDepth() {
        fixture.sql("""
                CREATE TYPE mood AS ENUM ('x'); CREATE TYPE place AS (city text, zip text);
                CREATE TYPE visit AS (places place[], mood mood); CREATE DOMAIN home AS place;
                CREATE TYPE places AS RANGE (subtype = place, multirange_type_name = regions);
                CREATE TYPE moods AS RANGE (subtype = mood); CREATE TABLE other (a int, b int);
                CREATE TABLE c (id int PRIMARY KEY, plain place, many place[], home home, visit visit, span places,
                                spans regions, moods moods, whole other, named regclass)
                """);
        fixture.follow("c");
        baseline = fixture.baseline("c");
        String[] withPlace = {"plain", "many", "home", "visit", "span", "spans"};

        assertThat(rewrittenBy("ALTER TYPE place DROP ATTRIBUTE zip")).containsExactlyInAnyOrder(withPlace);
        assertThat(rewrittenBy("ALTER TYPE place ADD ATTRIBUTE zip text")).containsExactlyInAnyOrder(withPlace);
        assertThat(rewrittenBy("ALTER TYPE mood RENAME VALUE 'x' TO 'y'")).containsExactlyInAnyOrder("visit", "moods");
        assertThat(rewrittenBy("ALTER TABLE other DROP b")).containsExactly("whole");
        assertThat(rewrittenBy("ALTER TABLE t RENAME TO u")).containsExactly("named");
        assertThat(rewrittenBy("""
                ALTER TYPE place RENAME ATTRIBUTE city TO town; ALTER TYPE mood ADD VALUE 'z'; CREATE TABLE more ()
                """)).isEmpty();
    }

    @Test
    void yenAreNotWrittenAsDollarsAndCents() {
        useCurrencyOf("ja_JP");
        fixture.sql("""
                CREATE DOMAIN price AS money; CREATE TYPE offer AS (note text, price price, steps money[]);
                CREATE TYPE band AS RANGE (subtype = money, multirange_type_name = bands);
                CREATE TABLE m (plain money PRIMARY KEY, least price, many money[], offer offer, offers offer[], bands bands)
                """);
        ChangeLog log = fixture.follow("m");
        fixture.sql("""
                SET lc_monetary = 'ja_JP.UTF-8';
                INSERT INTO m VALUES (1500, -9223372036854775807, '{150000,NULL,-1}', ROW('$1.00, "é"', 150000, '{7,123456}'),
                                      ARRAY[ROW(NULL, 5, NULL)::offer], '{[1,200000),[300000,)}');
                RESET lc_monetary
                """);

        Change change = PostgresFixture.read(log, 1).get(0);
        Row row = change.after();
        assertThat(IntStream.range(0, 6).mapToObj(row::text))
                .containsExactly(
                        "1500",
                        "-9223372036854775807",
                        "[\"150000\",null,\"-1\"]",
                        "(\"$1.00, \"\"é\"\"\",150000,\"{7,123456}\")",
                        "[\"(,5,)\"]",
                        "{[1,200000),[300000,)}");
        assertThat(PostgresFixture.copy(fixture.source, PostgresFixture.table("m")))
                .containsExactly(row.toString());
        for (int cell = 0; cell < 6; cell++) {
            assertThat(fixture.source.fetch(change.schema(), List.of(cell), List.of(row), change.transaction()))
                    .as("by cell " + cell)
                    .hasToString(List.of(row).toString());
        }
    }

    @Test
    void anotherCurrencyOutdatesTheAmountsAndTheLogFollowsIt() {
        fixture.sql("CREATE TABLE c (id int PRIMARY KEY, price money); INSERT INTO c VALUES (1, 15)");
        ChangeLog log = fixture.follow("c");
        baseline = fixture.baseline("c");
        fixture.sql("UPDATE c SET id = 2");
        assertThat(PostgresFixture.read(log, 1).get(0).after().text(1)).isEqualTo("15.00");
        Position read = log.position();

        useCurrencyOf("ar_KW");
        assertThat(rewrittenBy("UPDATE c SET id = 3")).containsExactly("price");

        PostgresFixture.failureOf(log);
        assertThat(PostgresFixture.read(fixture.open(read), 1).get(0).after().text(1))
                .isEqualTo("1.500");
    }

    @Test
    void ofWhatTheLastReleaseCopiedOnlyMoneyIsOutdated() {
        fixture.sql("CREATE TYPE place AS (city text); CREATE TABLE c (id int PRIMARY KEY, place place, price money)");
        // The database names a locale that has been uninstalled since, which must not stop the look at its catalogue.
        fixture.sql("INSERT INTO pg_db_role_setting SELECT oid, 0, '{lc_monetary=gone}' FROM pg_database"
                + " WHERE datname = current_database()");
        fixture.follow("c");
        String released = fixture.baseline("c")
                .text()
                .replaceAll(",\"marks\":.*", "}")
                .replaceAll("\"horizon\":\\d+", "\"horizon\":0")
                .replaceAll("\"labels\":\\[[^]]*],\"money\":[^}]*", "\"labels\":[]");
        assertThat(released).doesNotContain("money", "judged");
        baseline = new Baseline(PostgresFixture.table("c"), released);

        assertThat(rewrittenBy("SELECT")).containsExactly("price");
        assertThat(rewrittenBy("ALTER TABLE c OWNER TO pg_monitor")).isEmpty();
    }

    @Test
    void twoArraysThatDifferOnlyInTheirBoundsDoNotBecomeOneKey() {
        fixture.sql("CREATE TABLE a (path int[] PRIMARY KEY, other int[])");
        ChangeLog log = fixture.follow("a");
        fixture.sql("INSERT INTO a VALUES ('{5,6}', '[0:0]={7}'), ('[0:1]={5,6}', NULL)");
        List<String> rows = List.of("('[5,6]', '[7]')", "(KEY_WITH_BOUNDS, NULL)");

        assertThat(PostgresFixture.read(log, 2))
                .map(change -> change.after().toString())
                .isEqualTo(rows);
        assertThat(PostgresFixture.copy(fixture.source, PostgresFixture.table("a")))
                .isEqualTo(rows);
    }

    @Test
    void aChangeThatIsReadAfterItsDomainWasDroppedKeepsItsForm() {
        fixture.sql("CREATE DOMAIN flag AS boolean; CREATE TABLE d (id int PRIMARY KEY, done flag)");
        ChangeLog log = fixture.follow("d");
        fixture.sql("INSERT INTO d VALUES (1, true)", "ALTER TABLE d ALTER done TYPE boolean; DROP DOMAIN flag");

        assertThat(PostgresFixture.texts(PostgresFixture.read(log, 1))).containsExactly("INSERT d ('1', 'true')");
    }

    private void useCurrencyOf(String locale) {
        fixture.sql("ALTER DATABASE %s SET lc_monetary = '%s'"
                .formatted(fixture.database.name(), PostgresServer.monetaryLocale(locale)));
    }

    private List<String> rewrittenBy(String statements) {
        fixture.sql(statements);
        TableCheck.Intact intact =
                (TableCheck.Intact) fixture.source.check(List.of(baseline)).get(0);
        baseline = intact.baseline();
        return intact.table().schema().columns().stream()
                .filter(column -> intact.rewrittenColumns().contains(column.id()))
                .map(column -> column.name())
                .toList();
    }
}
