package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresDatabase;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.source.ChangeLog;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ValuesTest {
    private static final List<Sample> SAMPLES = List.of(
            new Sample(
                    "text",
                    "E'tab\\t line\\n back\\\\ \\\\N größe 😀'",
                    DataType.STRING,
                    "tab\t line\n back\\ \\N größe 😀"),
            new Sample("text", "''", DataType.STRING, ""),
            new Sample("text", "'\\N'", DataType.STRING, "\\N"),
            new Sample("varchar(9)", "'it''s ?'", DataType.STRING, "it's ?"),
            new Sample("char(4)", "'ab'", DataType.STRING, "ab  "),
            new Sample("citext", "'MiXed'", DataType.STRING, "MiXed"),
            new Sample(
                    "uuid",
                    "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'",
                    DataType.STRING,
                    "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
            new Sample("inet", "'10.0.0.1/8'", DataType.STRING, "10.0.0.1/8"),
            new Sample("bit(3)", "'101'", DataType.STRING, "101"),
            new Sample("interval", "'1 year 2 days 03:00'", DataType.STRING, "1 year 2 days 03:00:00"),
            new Sample("money", "1234.5", DataType.BIG_DECIMAL, "1234.50"),
            new Sample("tstzrange", "'[2024-01-01 05:30+05:30,)'", DataType.STRING, "[\"2024-01-01 00:00:00+00\",)"),
            new Sample("mood", "'y z'", DataType.STRING, "y z"),
            new Sample("sure_mood", "'x'", DataType.STRING, "x"),
            new Sample("pair", "ROW(1, 'a b')", DataType.STRING, "(1,\"a b\")"),
            new Sample("regclass", "'t'", DataType.STRING, "public.t"),
            new Sample("boolean", "true", DataType.BOOLEAN, "true"),
            new Sample("boolean", "false", DataType.BOOLEAN, "false"),
            new Sample("smallint", "-32768", DataType.SHORT, "-32768"),
            new Sample("positive", "7", DataType.INT, "7"),
            new Sample("bigint", "9223372036854775807", DataType.LONG, "9223372036854775807"),
            new Sample("real", "1.1", DataType.FLOAT, "1.1"),
            new Sample("float8", "0.1::float8 + 0.2", DataType.DOUBLE, "0.30000000000000004"),
            new Sample("float8", "1e300", DataType.DOUBLE, "1e+300"),
            new Sample("float8", "'NaN'", DataType.DOUBLE, "NaN"),
            new Sample("float8", "'-Infinity'", DataType.DOUBLE, "-Infinity"),
            new Sample("numeric(6,2)", "23.5", DataType.BIG_DECIMAL, "23.50"),
            new Sample("numeric", "'Infinity'", DataType.BIG_DECIMAL, "Infinity"),
            new Sample("date", "'2024-06-10'", DataType.LOCAL_DATE, "2024-06-10"),
            new Sample("date", "'0200-01-01 BC'", DataType.LOCAL_DATE, "-0199-01-01"),
            new Sample("date", "'0001-12-31 BC'", DataType.LOCAL_DATE, "0000-12-31"),
            new Sample("date", "'12000-01-01'", DataType.LOCAL_DATE, "+12000-01-01"),
            new Sample("date", "'infinity'", DataType.LOCAL_DATE, "infinity"),
            new Sample("time", "'12:00:00.250'", DataType.LOCAL_TIME, "12:00:00.25"),
            new Sample("timestamp", "'2026-03-08 02:30'", DataType.LOCAL_DATE_TIME, "2026-03-08T02:30:00"),
            new Sample("timestamp", "'0044-03-15 12:00:00.5 BC'", DataType.LOCAL_DATE_TIME, "-0043-03-15T12:00:00.5"),
            new Sample("timestamptz", "'2026-03-08 02:30+05:30'", DataType.OFFSET_DATE_TIME, "2026-03-07T21:00:00Z"),
            new Sample("timestamptz", "'0001-01-01 00:00+01'", DataType.OFFSET_DATE_TIME, "0000-12-31T23:00:00Z"),
            new Sample("timestamptz", "'12000-01-01 00:00+00'", DataType.OFFSET_DATE_TIME, "+12000-01-01T00:00:00Z"),
            new Sample("timestamptz", "'-infinity'", DataType.OFFSET_DATE_TIME, "-infinity"),
            new Sample("timetz", "'12:44:45+00'", DataType.OFFSET_TIME, "12:44:45Z"),
            new Sample("timetz", "'12:44:45.5-02'", DataType.OFFSET_TIME, "12:44:45.5-02:00"),
            new Sample("timetz", "'12:44:45+05:30'", DataType.OFFSET_TIME, "12:44:45+05:30"),
            new Sample("bytea", "'\\x00ff'", DataType.BYTE_ARRAY, "00ff"),
            new Sample("bytea", "''", DataType.BYTE_ARRAY, ""),
            new Sample("jsonb", "'{\"a\":12345678901234567890.10}'", DataType.MAP, "{\"a\": 12345678901234567890.10}"),
            new Sample("json", "E'{\"a\" :\\n1}'", DataType.MAP, "{\"a\" :\n1}"),
            new Sample("hstore", "'a=>\"x\\\"y\", b=>NULL'", DataType.MAP, "{\"a\":\"x\\\"y\",\"b\":null}"),
            new Sample(
                    "text[]", "ARRAY['NULL', NULL, 'p,\"q', '']", DataType.ARRAY, "[\"NULL\",null,\"p,\\\"q\",\"\"]"),
            new Sample("mood[]", "'{\"y z\"}'", DataType.ARRAY, "[\"y z\"]"),
            new Sample("int[]", "'{}'", DataType.ARRAY, "[]"),
            new Sample("int[]", "'{{1},{NULL}}'", DataType.ARRAY, "[[1],[null]]"),
            new Sample("int[]", "'[0:1]={5,6}'", DataType.ARRAY, "[5,6]"),
            new Sample("positive[]", "'{1,2}'", DataType.ARRAY, "[1,2]"),
            new Sample("numbers[]", "'{\"{1,2}\",\"{3}\"}'", DataType.ARRAY, "[[1,2],[3]]"),
            new Sample("boolean[]", "'{t,f}'", DataType.ARRAY, "[true,false]"),
            new Sample("float8[]", "'{1.5,NaN,-Infinity}'", DataType.ARRAY, "[1.5,\"NaN\",\"-Infinity\"]"),
            new Sample("numeric[]", "'{1.50}'", DataType.ARRAY, "[\"1.50\"]"),
            new Sample("bytea[]", "ARRAY['\\x00ff'::bytea]", DataType.ARRAY, "[\"00ff\"]"),
            new Sample("timestamptz[]", "'{\"2024-06-10 14:44:33+02\"}'", DataType.ARRAY, "[\"2024-06-10T12:44:33Z\"]"),
            new Sample(
                    "jsonb[]", "ARRAY['{\"a\":[1]}', '\"s\"', '2']::jsonb[]", DataType.ARRAY, "[{\"a\": [1]},\"s\",2]"),
            new Sample(
                    "box[]",
                    "ARRAY['(1,1),(0,0)', '(2,2),(0,0)']::box[]",
                    DataType.ARRAY,
                    "[\"(1,1),(0,0)\",\"(2,2),(0,0)\"]"));

    /** These have no equality, or their text leaves out the bounds that equality compares. */
    private static final List<String> NO_KEYS = List.of("{\"a\" :\n1}", "[5,6]", "[\"(1,1),(0,0)\",\"(2,2),(0,0)\"]");

    private final TimeZone usualZone = TimeZone.getDefault();
    private final PostgresFixture fixture = new PostgresFixture();

    @AfterEach
    void close() {
        TimeZone.setDefault(usualZone);
        fixture.close();
    }

    @Test
    void snapshotLogAndFetchGiveTheSameBytesWhateverTheSettings() {
        fixture.sql("""
                CREATE EXTENSION hstore; CREATE EXTENSION citext;
                CREATE TYPE mood AS ENUM ('x', 'y z'); CREATE TYPE pair AS (a int, b text);
                CREATE DOMAIN positive AS int; CREATE DOMAIN numbers AS positive[]; CREATE DOMAIN sure_mood AS mood
                """);
        fixture.sql("CREATE TABLE every ("
                + IntStream.range(0, SAMPLES.size())
                        .mapToObj(i -> "c" + i + " " + SAMPLES.get(i).type())
                        .collect(Collectors.joining(", "))
                + ", id int PRIMARY KEY)");
        fixture.sql("""
                ALTER DATABASE @ SET TimeZone = 'Asia/Kolkata'; ALTER DATABASE @ SET DateStyle = 'German, DMY';
                ALTER DATABASE @ SET IntervalStyle = sql_standard; ALTER DATABASE @ SET bytea_output = escape;
                ALTER ROLE postgres IN DATABASE @ SET extra_float_digits = -5;
                ALTER ROLE postgres IN DATABASE @ SET quote_all_identifiers = on
                """.replace("@", fixture.database.name()));
        TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
        ChangeLog log = fixture.follow("every");
        fixture.sql("INSERT INTO every VALUES ("
                + SAMPLES.stream().map(Sample::literal).collect(Collectors.joining(", "))
                + ", 1); INSERT INTO every (id) VALUES (2)");

        List<Change> changes = PostgresFixture.read(log, 2);
        TableSchema schema = changes.get(0).schema();
        List<Row> logged = changes.stream().map(Change::after).toList();
        for (int cell = 0; cell < SAMPLES.size(); cell++) {
            Sample sample = SAMPLES.get(cell);
            assertThat(logged.get(0).text(cell)).as(sample.type()).isEqualTo(sample.text());
            assertThat(logged.get(0).hasValue(cell)).isTrue();
            assertThat(logged.get(1).isNull(cell)).isTrue();
            assertThat(schema.columns().get(cell).type()).as(sample.type()).isEqualTo(sample.dataType());
        }
        try (Snapshot snapshot = fixture.source.openSnapshot(true, QUIETLY);
                Snapshot.TableCopy copy = snapshot.open(schema.name())) {
            assertThat(copy.table().schema()).isEqualTo(schema);
            assertThat(PostgresFixture.rows(copy)).hasToString(logged.toString());
        }
        for (int cell = 0; cell <= SAMPLES.size(); cell++) {
            if (!NO_KEYS.contains(logged.get(0).text(cell))) {
                assertThat(fixture.source.fetch(
                                schema, List.of(cell), logged, changes.get(0).transaction()))
                        .as("by " + schema.columns().get(cell))
                        .hasToString(logged.toString());
            }
        }
        assertThat(schema.columns())
                .extracting(Column::sourceType)
                .contains("integer", "uuid", "bytea[]", "integer[]", "mood", "timestamp with time zone")
                .doesNotContain("positive", "positive[]");
    }

    @Test
    void aLatin1DatabaseIsReadAsUtf8() {
        try (PostgresDatabase latin = fixture.database
                .server()
                .createDatabase("latin_" + fixture.pipelineId, "ENCODING 'LATIN1' TEMPLATE template0")) {
            latin.execute("CREATE TABLE \"größe\" (\"é\" text PRIMARY KEY)");
            Source source = fixture.source(latin.credentials());
            source.follow(PostgresFixture.tables("größe"));
            ChangeLog log = source.openLog(null, QUIETLY);
            latin.execute("INSERT INTO \"größe\" VALUES ('ÿ')");

            assertThat(PostgresFixture.texts(PostgresFixture.read(log, 1))).containsExactly("INSERT größe ('ÿ')");
            assertThat(PostgresFixture.copy(source, PostgresFixture.table("größe")))
                    .containsExactly("('ÿ')");
            source.close();
        }
    }

    private record Sample(String type, String literal, DataType dataType, String text) {}
}
