package io.millrace.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.fixture.MysqlServer.Product;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TimeZone;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The server is at +05:30, and the JVM in a zone where one of the times does not exist. */
class ValuesTest {
    private static final TimeZone USUAL_ZONE = TimeZone.getDefault();

    /** Each case has a column type, an SQL literal and the expected text. */
    private static final String SHARED = """
            year | 0 | 0
            year | 2155 | 2155
            tinyint | -128 | -128
            tinyint unsigned | 255 | 255
            boolean | true | 1
            smallint unsigned | 65535 | 65535
            mediumint | -8388608 | -8388608
            mediumint unsigned | 16777214 | 16777214
            int(8) zerofill | 42 | 42
            int | -2147483648 | -2147483648
            bigint | -9223372036854775808 | -9223372036854775808
            bigint unsigned | 18446744073709551614 | 18446744073709551614
            decimal(38,10) | 1234567890123456789012345678.0000000010 | 1234567890123456789012345678.0000000010
            decimal(65,30) | -0.000000000000000000000000000001 | -0.000000000000000000000000000001
            decimal(20,0) | -1000000000 | -1000000000
            decimal(4,4) | -0.5 | -0.5000
            decimal(6,2) zerofill | 23.5 | 23.50
            float | 1.2345678 | 1.2345678
            float(7,2) | 0.1 | 0.1
            float | 3.4e38 | 3.4e+38
            double | 2e23 | 2e+23
            double | -0.00001 | -1e-05
            double | 100 | 100
            bit(1) | 1 | 1
            bit(10) | b'101' | 0000000101
            bit(64) | 18446744073709551615 | 1111111111111111111111111111111111111111111111111111111111111111
            date | '0001-01-01' | 0001-01-01
            date | '1582-10-10' | 1582-10-10
            date | '2025-00-09' | 2025-00-09
            date | 0 | 0000-00-00
            time | '-838:59:59' | -838:59:59
            time(2) | '-00:00:00.01' | -00:00:00.01
            time(4) | '-12:00:01.2500' | -12:00:01.25
            time(6) | '-01:02:03.000004' | -01:02:03.000004
            time(3) | '10:00:00' | 10:00:00
            datetime | '2026-03-08 02:30:00' | 2026-03-08T02:30:00
            datetime(1) | '9999-12-31 23:59:59.9' | 9999-12-31T23:59:59.9
            datetime(6) | '2020-10-10 10:10:10.000010' | 2020-10-10T10:10:10.00001
            datetime(3) | 0 | 0000-00-00 00:00:00
            timestamp null | '2026-03-08 02:30:00' | 2026-03-07T21:00:00Z
            timestamp(3) null | '2026-03-08 02:30:00.120' | 2026-03-07T21:00:00.12Z
            timestamp null | 0 | 0000-00-00 00:00:00
            point | ST_GeomFromText('POINT(1 2)') | 000000000101000000000000000000f03f0000000000000040
            char(4) | 'ab  ' | ab
            char(255) | '😀é' | 😀é
            varchar(300) | 'a''b\\\\c' | a'b\\c
            varchar(9) charset latin1 | 'é€' | é€
            varchar(9) charset latin1 | x'81' | \u0081
            varchar(9) charset cp1251 | 'Жук' | Жук
            char(9) charset utf16 | '😀 a ' | 😀 a
            text charset sjis | '日本' | 日本
            longtext | 'long' | long
            enum('lo','hi') | 'hi' | hi
            enum('it''s','a\\\\b,c') | 2 | a\\b,c
            enum('é','ü') charset latin1 | 'ü' | ü
            set('a','b','c') | 'c,a' | a,c
            binary(4) | x'0100' | 01000000
            varbinary(4) | x'ff00' | ff00
            blob | x'00ff' | 00ff
            """;

    private static final String MYSQL = """
            json | '{"b":[1,-70000,1.5,1e2,null,true,18446744073709551615],"aa":{"é":"\\\\n\\\\u0001\\\\""}}' | {"b": [1, -70000, 1.5, 100.0, null, true, 18446744073709551615], "aa": {"é": "\\n\\u0001\\""}}
            json | JSON_ARRAY(1.10, DATE '2020-01-02', TIME '-01:02:03', TIMESTAMP '2020-01-02 03:04:05.5', x'cafe') | [1.10, "2020-01-02", "-01:02:03.000000", "2020-01-02 03:04:05.500000", "base64:type15:yv4="]
            json | '"text"' | "text"
            """;

    private static final String MARIADB = """
            json | '{"a":1}' | {"a":1}
            uuid | '123e4567-e89b-12d3-a456-426655440000' | 123e4567-e89b-12d3-a456-426655440000
            uuid | 'f23e4567-e89b-72d3-a456-426655440001' | f23e4567-e89b-72d3-a456-426655440001
            inet6 | '2001:db8::100' | 2001:db8::100
            inet4 | '10.0.0.0' | 10.0.0.0
            """;

    @BeforeAll
    static void moveToNewYork() {
        TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
    }

    @AfterAll
    static void moveBack() {
        TimeZone.setDefault(USUAL_ZONE);
    }

    @ParameterizedTest
    @CsvSource({"MYSQL,MINIMAL", "MYSQL,FULL", "MARIADB,NO_LOG", "MARIADB,FULL"})
    void copyLogAndFetchGiveTheSameBytesForEveryType(Product product, String metadata) {
        List<String[]> cases = (SHARED + (product == Product.MYSQL ? MYSQL : MARIADB))
                .lines()
                .map(line -> line.split(" \\| ", -1))
                .toList();
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, %s, at int AS (id * 2) VIRTUAL)"
                    .formatted(IntStream.range(0, cases.size())
                            .mapToObj(i -> "c" + i + " " + cases.get(i)[0])
                            .collect(joining(", "))));
            fixture.follow("t");
            withMetadata(
                    fixture,
                    metadata,
                    "SET sql_mode = ''",
                    "INSERT INTO t VALUES (1, %s, DEFAULT)"
                            .formatted(cases.stream().map(parts -> parts[1]).collect(joining(", "))),
                    "INSERT INTO t (id) VALUES (2)");
            List<Change> changes = fixture.take(2);
            List<Row> logged = changes.stream().map(Change::after).toList();
            MysqlFixture.Copy copy = fixture.copy("t");
            List<Row> fetched = fixture.source.fetch(
                    copy.schema(), List.of(0), logged, changes.get(1).transaction());

            SoftAssertions softly = new SoftAssertions();
            for (List<Row> rows : List.of(logged, copy.rows(), fetched)) {
                for (int i = 0; i < cases.size(); i++) {
                    softly.assertThat(rows.get(0).text(i + 1))
                            .as(cases.get(i)[0] + (rows.equals(logged) ? " from the log" : " from a query"))
                            .isEqualTo(cases.get(i)[2]);
                    softly.assertThat(rows.get(1).isNull(i + 1))
                            .as(cases.get(i)[0])
                            .isTrue();
                }
                softly.assertThat(rows.get(1).text(cases.size() + 1)).isEqualTo("4");
            }
            softly.assertAll();
            assertThat(copy.schema().columns()).allMatch(column -> column.id() > 0);
            assertThat(changes.get(0).schema().columns())
                    .extracting(Column::id, Column::name, Column::type)
                    .isEqualTo(copy.schema().columns().stream()
                            .map(column -> tuple(column.id(), column.name(), column.type()))
                            .toList());
        }
    }

    @Test
    void randomNumbersAndLargeDocumentsReadTheSameFromTheLog() {
        Random random = new Random(7);
        List<String> rows = new ArrayList<>();
        for (int id = 0; id < 500; id++) {
            double number =
                    (id % 3 == 0 ? random.nextInt(99) : random.nextGaussian()) * Math.pow(10, random.nextInt(50) - 25);
            rows.add("(%d, %s, %s, '[%s]')".formatted(id, number, number, number));
        }
        String large = Stream.generate(() -> "{\"k\":" + random.nextInt() + "}")
                .limit(9000)
                .collect(joining(",", "[7,70000,", "]"));
        rows.add("(500, 0, 0, '" + large + "')");
        try (MysqlFixture fixture = new MysqlFixture(Product.MYSQL)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, f float, d double, j json)");
            fixture.follow("t");
            fixture.sql("INSERT INTO t VALUES " + String.join(",", rows));
            List<Change> changes = fixture.take(rows.size());
            List<Row> copied = fixture.copy("t").rows();
            for (int id = 0; id < rows.size(); id++) {
                assertThat(changes.get(id).after()).hasToString(copied.get(id).toString());
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void fetchFindsRowsByKeysOfEveryKindAndMindsTheirCase(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("""
                    CREATE TABLE t (n bigint unsigned, s varchar(9) CHARSET latin1, b binary(2), at timestamp(2),
                        f float, bits bit(3), v int, PRIMARY KEY (n, s, b, at, f, bits))""");
            fixture.follow("t");
            fixture.sql("""
                    INSERT INTO t VALUES (18446744073709551614, 'é''', x'ff', '2026-01-01', 0.1, 5, 1),
                        (18446744073709551615, 'é''', x'ff', '2026-01-01', 0.1, 5, 2), (3, 'a', '', '2026-01-01', 1, 0, 3)""", "UPDATE t SET s = 'A' WHERE n = 3");
            List<Change> changes = fixture.take(3);
            List<Row> fetched = fixture.source.fetch(
                    changes.get(0).schema(),
                    List.of(0, 1, 2, 3, 4, 5),
                    changes.stream().map(Change::after).toList(),
                    changes.get(0).transaction());
            assertThat(fetched)
                    .map(row -> row.isPresent() ? row.text(6) : "gone")
                    .containsExactly("1", "2", "gone");
        }
    }

    @Test
    void anInet6IsSpeltAsMariadbSpellsIt() {
        try (MysqlFixture fixture = new MysqlFixture(Product.MARIADB)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, address inet6)");
            fixture.follow("t");
            // Each group is zero or not, in every combination.
            fixture.sql("INSERT INTO t VALUES "
                    + IntStream.range(0, 512)
                            .mapToObj(id -> IntStream.range(0, 8)
                                    .mapToObj(group -> (id >> group & 1) == 0 ? "0000" : id < 256 ? "ffff" : "0100")
                                    .collect(joining("", "(" + id + ", x'", "')")))
                            .collect(joining(",")));
            List<String> expected = fixture.database.column("SELECT CAST(address AS CHAR) FROM t ORDER BY id");

            assertThat(fixture.drain()).map(change -> change.after().text(1)).isEqualTo(expected);
            assertThat(fixture.copy("t").rows()).map(row -> row.text(1)).isEqualTo(expected);
        }
    }

    static void withMetadata(MysqlFixture fixture, String metadata, String... statements) {
        fixture.sql("SET GLOBAL binlog_row_metadata = " + metadata);
        try {
            fixture.sql(statements);
        } finally {
            fixture.sql("SET GLOBAL binlog_row_metadata = DEFAULT");
        }
    }
}
