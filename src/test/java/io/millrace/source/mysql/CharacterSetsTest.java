package io.millrace.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MysqlServer.Product;
import io.millrace.model.change.Change;
import io.millrace.model.change.Row;
import io.millrace.source.TableCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class CharacterSetsTest {
    private static final String DIGITS = "(SELECT h FROM bytes WHERE n BETWEEN 0x30 AND 0x39)";

    /** Each row holds all the characters that begin with one byte, so that a wrong length would damage its neighbours. */
    @ParameterizedTest
    @EnumSource
    void everyCharacterOfEverySetIsWhatTheServerConvertsItTo(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            List<String> sets = fixture.database.column(
                    "SELECT CONCAT(CHARACTER_SET_NAME, ' ', MAXLEN) FROM information_schema.CHARACTER_SETS"
                            + " WHERE CHARACTER_SET_NAME <> 'binary' AND CHARACTER_SET_NAME NOT LIKE 'utf8%'");
            fixture.sql(
                    "CREATE TABLE bytes (n int PRIMARY KEY, h char(2) CHARSET ascii)",
                    IntStream.range(0, 256)
                            .mapToObj(n -> "(%d, '%02X')".formatted(n, n))
                            .collect(joining(",", "INSERT INTO bytes VALUES ", "")));
            List<String> names = sets.stream().map(set -> set.split(" ", -1)[0]).toList();
            fixture.sql(names.stream()
                    .map(name -> name + " mediumtext CHARSET " + name)
                    .collect(joining(", ", "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, name text, ", ")")));
            fixture.follow("t");
            List<String> statements = new ArrayList<>(List.of("SET sql_mode = '', group_concat_max_len = 16000000"));
            sets.forEach(
                    set -> statements.addAll(fill(set.split(" ", -1)[0], Integer.parseInt(set.split(" ", -1)[1]))));
            fixture.sql(statements.toArray(String[]::new));

            List<String> expected = fixture.database.column(names.stream()
                    .map(name -> "CONVERT(" + name + " USING utf8mb4)")
                    .collect(joining(", ", "SELECT COALESCE(", ") FROM t ORDER BY id")));
            List<Row> logged = fixture.drain().stream().map(Change::after).toList();

            assertThat(logged.stream().map(row -> row.text(1)).distinct()).containsExactlyElementsOf(names);
            assertThat(String.join("", expected)).contains("恒", "\\", "😀");
            SoftAssertions softly = new SoftAssertions();
            for (List<Row> rows : List.of(logged, fixture.copy("t").rows())) {
                assertThat(rows).hasSameSizeAs(expected);
                for (int id = 0; id < rows.size(); id++) {
                    String name = rows.get(id).text(1);
                    softly.assertThat(rows.get(id).text(2 + names.indexOf(name)).equals(expected.get(id)))
                            .as("%s, row %d", name, id + 1)
                            .isTrue();
                }
            }
            softly.assertAll();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStatementInALegacySetNamesItsTable(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE `Г©` (id int PRIMARY KEY)");
            fixture.follow("Г©");

            // The driver sends only UTF-8, and cp1251 reads those two bytes as the table's name.
            fixture.sql("SET session_track_system_variables = ''", "SET character_set_client = cp1251", "TRUNCATE `é`");

            assertThat(fixture.drainTexts()).containsExactly("TRUNCATE ()");
        }
    }

    @ParameterizedTest
    @EnumSource
    void labelsWithAnEmojiOrAQuestionMarkAreKeptApart(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, e enum('?', '😀'), s set('a', '?', '😀'))");
            fixture.follow("t");
            MysqlFixture.Copy copy = fixture.copy("t");

            fixture.sql("INSERT INTO t VALUES (1, 1, 3), (2, 2, 7)");
            assertThat(fixture.drainTexts())
                    .containsExactly("INSERT ('1', '?', 'a,?')", "INSERT ('2', '😀', 'a,?,😀')");

            fixture.sql(
                    "ALTER TABLE t MODIFY e enum('?', '😀', 'x🎉') COLLATE utf8mb4_bin",
                    "BEGIN; INSERT INTO t VALUES (3, 3, 4); DELETE FROM t WHERE id = 3; COMMIT");
            assertThat(fixture.drainTexts()).containsExactly("INSERT ('3', 'x🎉', '😀')", "DELETE ('3', 'x🎉', '😀')");
            assertThat(fixture.check(copy)).isInstanceOf(TableCheck.Intact.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKeyWithABackslashInSjisIsFoundAgain(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (path varchar(9) CHARSET sjis PRIMARY KEY)");
            fixture.follow("t");
            fixture.sql("INSERT INTO t VALUES (x'433a5c61')");
            Change insert = fixture.take(1).get(0);

            assertThat(fixture.source.fetch(insert.schema(), List.of(0), List.of(insert.after()), insert.transaction()))
                    .map(row -> row.isPresent() ? row.text(0) : "gone")
                    .containsExactly("C:\\a");
        }
    }

    /** Stores each sequence of bytes that the server takes for one character, apart from lone surrogates. */
    private static List<String> fill(String set, int longest) {
        String one = "bytes a";
        String two = "bytes a, bytes b";
        String planes = "(SELECT h FROM bytes WHERE n IN (0, 1, 16)) p, bytes a, bytes b";
        String noSurrogates = "a.n NOT BETWEEN 0xd8 AND 0xdf";
        return switch (set) {
            case "ucs2" -> List.of(insert(set, "a.h, b.h", two, noSurrogates));
            case "utf32" -> List.of(insert(set, "'00', p.h, a.h, b.h", planes, noSurrogates));
            case "utf16" ->
                List.of(
                        insert(set, "a.h, b.h", two, noSurrogates),
                        insert(set, "'D83D', a.h, b.h", two, "a.n BETWEEN 0xdc AND 0xdf"));
            case "utf16le" ->
                List.of(
                        insert(set, "b.h, a.h", two, noSurrogates),
                        insert(set, "'3DD8', b.h, a.h", two, "a.n BETWEEN 0xdc AND 0xdf"));
            default ->
                List.of(
                                insert(set, "a.h", one, "TRUE").replace("GROUP BY a.n", ""),
                                insert(set, "a.h, b.h", two, "a.n >= 0x80"),
                                longest == 3
                                        ? insert(set, "'8F', a.h, b.h", two, "TRUE")
                                        : insert(
                                                set,
                                                "a.h, x.h, b.h, y.h",
                                                two + ", " + DIGITS + " x, " + DIGITS + " y",
                                                "a.n >= 0x80 AND b.n >= 0x80"))
                        .subList(0, Math.min(longest, 3));
        };
    }

    private static String insert(String set, String parts, String from, String condition) {
        String hex = "CONCAT(" + parts + ")";
        String character = "CONVERT(UNHEX(" + hex + ") USING " + set + ")";
        return ("INSERT INTO t (name, %1$s) SELECT '%1$s', CONVERT(UNHEX(GROUP_CONCAT(%2$s SEPARATOR '')) USING %1$s) FROM %3$s"
                        + " WHERE %4$s AND CHAR_LENGTH(%5$s) = 1 AND HEX(%5$s) = %2$s GROUP BY a.n")
                .formatted(set, hex, from, condition, character);
    }
}
