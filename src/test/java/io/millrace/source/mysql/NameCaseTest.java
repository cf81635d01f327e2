package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Waits;
import io.millrace.model.change.TableName;
import io.millrace.source.TableCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With {@code lower_case_table_names} the binlog spells a table otherwise than the entity, the catalogue or a statement. */
@Tag("slow")
class NameCaseTest {
    @ParameterizedTest
    @CsvSource({"MYSQL,1", "MARIADB,1", "MYSQL,2", "MARIADB,2"})
    void aTableWithCapitalsInItsNameIsFollowed(Product product, int mode, @TempDir Path temporary) throws IOException {
        Path parent = Path.of(System.getProperty("fixture.caseInsensitiveFolder", temporary.toString()));
        assumeTrue(mode == 1 || ignoresCase(parent), "The mode 2 needs a file system that ignores case.");
        try (MysqlServer server = MysqlServer.startIgnoringCase(product, mode, mode == 1 ? temporary : parent)) {
            server.admin().execute("CREATE DATABASE Shop");
            try (MysqlFixture fixture = new MysqlFixture(new MysqlDatabase(server, "Shop"))) {
                followsUsers(fixture);
            }
        }
    }

    private static void followsUsers(MysqlFixture fixture) {
        fixture.sql(
                "CREATE TABLE Countries (id int PRIMARY KEY)",
                "CREATE TABLE Teams (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES COUNTRIES (id) ON DELETE CASCADE)",
                "CREATE TABLE Users (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES SHOP.teams (id) ON DELETE CASCADE)",
                "INSERT INTO Countries VALUES (1), (2); INSERT INTO Teams VALUES (1), (2)");
        fixture.follow("Users");
        MysqlFixture.Copy copy = fixture.copy("Users");

        fixture.sql(
                "INSERT INTO Users VALUES (1)",
                "TRUNCATE SHOP.USERS",
                "ALTER TABLE users ADD n int",
                "INSERT INTO USERS VALUES (2, 5)");
        assertThat(fixture.drain())
                .map(change -> change.operation() + " " + change.schema().name() + " " + change.after())
                .containsExactly("INSERT Shop.Users ('1')", "TRUNCATE Shop.Users ()", "INSERT Shop.Users ('2', '5')");
        assertThat(fixture.check(copy))
                .isInstanceOfSatisfying(
                        TableCheck.Intact.class,
                        intact -> assertThat(intact.rewrittenColumns()).hasSize(1));

        fixture.sql("DELETE FROM countries WHERE id = 2");
        fixture.drain();
        Waits.await().until(() -> fixture.check(copy) instanceof TableCheck.ChangesMissed);

        TableName otherSpelling = fixture.table("users");
        assertThat(fixture.source.follow(Set.of(fixture.table("Users"), otherSpelling)))
                .containsOnlyKeys(otherSpelling);
    }

    private static boolean ignoresCase(Path folder) throws IOException {
        Path file = Files.createTempFile(folder, "case", ".probe");
        boolean found = Files.exists(Path.of(file.toString().replace(".probe", ".PROBE")));
        Files.delete(file);
        return found;
    }
}
