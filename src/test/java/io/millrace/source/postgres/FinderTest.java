package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.T;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Row;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.source.EmbeddingSource;
import io.millrace.source.EmbeddingSource.Relationships;
import io.millrace.source.RowFinder;
import io.millrace.source.RowFinder.RowQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FinderTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    private final TableSchema table = describe(T).schema();

    @Test
    void aSnapshotsFinderSeesItsMomentAndTheSourcesThePresent() {
        try (EmbeddingSource.SharedSnapshot snapshot = fixture.source.openSnapshot(false, QUIETLY);
                RowFinder.InSnapshot frozen = snapshot.finder(List.of(T))) {
            fixture.sql("UPDATE t SET n = 7 WHERE id = 1");

            assertThat(find(frozen, "n", "7", "0")).containsExactly("1: ('2', 'b', '0')", "1: ('1', 'a', '0')");
            assertThat(find(fixture.source.finder(List.of()), "n", "7", "0"))
                    .containsExactly("1: ('2', 'b', '0')", "0: ('1', 'a', '7')");
        }
    }

    @Test
    void aValueThatNoRowCouldHaveMatchesNothing() {
        RowFinder finder = fixture.source.finder(List.of());

        assertThat(find(finder, "id", "5000000000", "2")).containsExactly("1: ('2', 'b', '0')");
        assertThat(find(finder, "v", "it's \\", "a")).containsExactly("1: ('1', 'a', '0')");
    }

    @Test
    void aSnapshotsFinderGivesWayToDdl() {
        try (EmbeddingSource.SharedSnapshot snapshot = fixture.source.openSnapshot(false, QUIETLY);
                RowFinder.InSnapshot frozen = snapshot.finder(List.of(T))) {
            fixture.sql("SET lock_timeout = '60s'; ALTER TABLE t ADD later int");

            assertThat(PostgresFixture.problemOf(() -> find(frozen, "id", "1")).message())
                    .contains("blocked the session");
        }
    }

    @Test
    void aForeignKeyToAPartitionedTableCountsOnceAndKeepsItsOrder() {
        fixture.sql(
                "CREATE TABLE p (a int, b int, PRIMARY KEY (a, b)) PARTITION BY HASH (a)",
                "CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
                "CREATE TABLE c (x int UNIQUE, y int, FOREIGN KEY (y, x) REFERENCES p)");

        assertThat(fixture.source.catalog().relationships(describe(PostgresFixture.table("c"))))
                .isEqualTo(new Relationships(
                        List.of(new Relationships.ForeignKey(
                                List.of("y", "x"), PostgresFixture.table("p"), List.of("a", "b"))),
                        List.of(Set.of("x"))));
    }

    /** Each row after the index of its value, by falling id. */
    private List<String> find(RowFinder finder, String column, String... values) {
        List<String> found = new ArrayList<>();
        finder.find(
                new RowQuery(
                        table,
                        List.of(table.column(column).orElseThrow()),
                        List.of(new Embed.Order(table.columns().get(0), true)),
                        10),
                Stream.of(values)
                        .map(value -> new Row.Builder().add(value).build())
                        .toList(),
                (row, index) -> found.add(index + ": " + row));
        return found;
    }

    private Table describe(TableName name) {
        return fixture.source.catalog().describe(List.of(name)).get(name);
    }
}
