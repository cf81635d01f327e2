package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.T;
import static io.millrace.source.postgres.PostgresFixture.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.source.Catalog;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CatalogTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    private final Catalog catalog = fixture.source.catalog();

    @Test
    void onlyIndexesThatTellEveryRowApartAreKeys() {
        fixture.sql("""
                CREATE TABLE k (a bigint GENERATED ALWAYS AS IDENTITY, b varchar(9) NOT NULL, c numeric(6,2), d int NOT NULL);
                CREATE UNIQUE INDEX by_d ON k (d) INCLUDE (c); ALTER TABLE k ADD PRIMARY KEY (b, a);
                CREATE UNIQUE INDEX ON k (c); CREATE UNIQUE INDEX ON k (a) WHERE a > 0; CREATE UNIQUE INDEX ON k (lower(b));
                ALTER TABLE k ADD UNIQUE (b) DEFERRABLE, REPLICA IDENTITY USING INDEX by_d
                """);

        Table table = describe("k");

        assertThat(table.primaryKey()).extracting(Column::name).containsExactly("b", "a");
        assertThat(table.uniqueKeys())
                .map(key -> key.stream().map(Column::name).toList())
                .containsExactly(List.of("b", "a"), List.of("d"));
        assertThat(table.oldValues()).extracting(Column::name).containsExactly("d");
        assertThat(table.details().subList(0, 3))
                .containsExactly(
                        new Table.Detail(false, true, true, 0, 0, 0),
                        new Table.Detail(false, false, true, 9, 0, 0),
                        new Table.Detail(true, false, true, 0, 6, 2));
    }

    @Test
    void oldValuesNeedEveryPartitionAndThePrintedStatementsSeeToThat() {
        fixture.sql("""
                CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY LIST (id);
                CREATE TABLE p1 PARTITION OF p DEFAULT; ALTER TABLE p REPLICA IDENTITY FULL
                """);
        Table table = describe("p");
        assertThat(table.oldValues()).extracting(Column::name).containsExactly("id");

        List<String> statements =
                catalog.howToLogOldValues(table, table.schema().columns());
        assertThat(statements).hasSize(2);
        statements.forEach(fixture::sql);

        assertThat(describe("p").oldValues()).hasSize(2);
        assertThat(describe("p1").kind()).isEqualTo(Table.Kind.PARTITION);
    }

    @Test
    void onlyTheGrantsThatAreMissingAreOffered() {
        String role = PostgresServer.shared().createRole("");
        fixture.sql("CREATE SCHEMA s; CREATE TABLE s.k (id int, v text); GRANT SELECT (id) ON s.k TO " + role);
        Catalog limited = fixture.source(fixture.database.credentials(role)).catalog();
        TableName name = new TableName("s", "k");
        Table table = limited.describe(List.of(name)).get(name);
        List<Column> columns = table.schema().columns();

        assertThat(limited.howToRead(table, columns.subList(0, 1)).toString())
                .contains("GRANT USAGE")
                .doesNotContain("SELECT");
        List<String> statements = limited.howToRead(table, columns).statements();
        assertThat(statements).hasSize(2);
        statements.forEach(fixture::sql);

        assertThat(limited.describe(List.of(name)).get(name).details()).allMatch(Table.Detail::readable);
    }

    @Test
    void discoveryListsWhatExistsAndNothingElse() {
        String longest = "x".repeat(63);
        fixture.sql("CREATE SCHEMA \"A b\"; CREATE VIEW seen AS TABLE t; CREATE TABLE " + longest + " ()");

        assertThat(catalog.schemas()).containsExactly("A b", "public");
        assertThat(catalog.tables("public")).containsExactly(table("seen"), T, table(longest));
        assertThat(catalog.describe(List.of(T, T, table("t_pkey"), table(longest + "x"), new TableName("\0", "t"))))
                .containsOnlyKeys(T);
        assertThat(describe("seen").kind()).isEqualTo(Table.Kind.VIEW);
    }

    private Table describe(String name) {
        return catalog.describe(List.of(table(name))).get(table(name));
    }
}
