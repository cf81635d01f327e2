package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.source.Snapshot;
import io.millrace.source.SortKeys;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SortKeyTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bigint      | 3 | 10, 9, -9223372036854775808
            uuid        | 2 | ffffffff-0000-0000-0000-000000000000, 00000000-ffff-0000-0000-000000000000
            date        | 2 | infinity, 2024-01-01, 0001-01-01, 0001-01-01 BC, 12000-01-01
            time        | 2 | 24:00:00, 10:00:00.5, 10:00:00.25
            timestamp   | 3 | 1969-12-31 23:59:59.5, 1969-12-31 23:59:59, 1970-01-01, -infinity
            timestamptz | 2 | 2024-01-01 05:00+06, 2024-01-01 00:00Z
            """)
    void keysAreComparedAsTheServerDoes(String type, int ranked, String values) {
        fixture.sql(
                "CREATE DOMAIN key AS " + type,
                "CREATE TABLE sorted (a key, b int, PRIMARY KEY (b, a))",
                "INSERT INTO sorted SELECT unnest('{" + values + "}'::" + type + "[]), 1");

        new SortKeys(fixture.source, PostgresFixture.table("sorted")).assertAgreesWithServer(ranked);
    }

    @Test
    void onlyALargeTableWhoseRowsAreScatteredIsSlowInOrder() {
        fixture.sql(
                "CREATE TABLE sorted (id int PRIMARY KEY, scattered uuid NOT NULL UNIQUE)",
                "INSERT INTO sorted SELECT g, gen_random_uuid() FROM generate_series(1, 1000) g",
                "ANALYZE sorted");
        assertThat(isSlowInOrderOf("scattered")).isFalse();

        fixture.sql("UPDATE pg_class SET reltuples = 1e9, relpages = 1e7 WHERE relname = 'sorted'");

        assertThat(isSlowInOrderOf("scattered")).isTrue();
        assertThat(isSlowInOrderOf("id")).isFalse();
    }

    private boolean isSlowInOrderOf(String column) {
        try (Snapshot snapshot = fixture.source.openSnapshot(false, waiting -> {});
                Snapshot.TableCopy copy = snapshot.open(PostgresFixture.table("sorted"))) {
            return copy.isSlowInOrderOf(copy.sortKeyWithin(
                            copy.table().schema().column(column).stream().toList())
                    .orElseThrow());
        }
    }
}
