package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.model.problem.ProblemException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class SetupTest {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY)";

    @ParameterizedTest
    @EnumSource
    void tlsChecksTheServerOnBothKindsOfConnectionAndShowsTheClientsCertificate(Product product) {
        Certificates certificates = Certificates.shared();
        try (MysqlServer server = MysqlServer.startWithTls(product, certificates);
                MysqlFixture fixture = new MysqlFixture(server)) {
            String account = server.createAccount("REQUIRE X509");
            fixture.sql(TABLE, "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account);
            MysqlDatabase database = fixture.database;

            assertFails(fixture, database.credentials(account, server.address(), Tls.OFF), Code.AUTHENTICATION);
            assertFails(
                    fixture,
                    database.credentials(account, server.address(), new Tls(true, false, null, null)),
                    Code.TLS);
            fixture.connect(
                    database.credentials(MysqlServer.READER, server.address(), new Tls(true, true, null, null)));
            fixture.source.test();

            fixture.connect(
                    database.credentials(account, server.address(), certificates.mutualTls(Certificates.Format.PEM)));
            fixture.follow("t");
            fixture.sql("INSERT INTO t VALUES (1)");
            assertThat(fixture.drainTexts()).containsExactly("INSERT ('1')");
            assertThat(fixture.copy("t").rows()).hasSize(1);
        }
    }

    @Test
    void aCertificateForAnotherHostIsRefused() {
        Certificates certificates = Certificates.forAnotherHost();
        try (MysqlServer server = MysqlServer.startWithTls(Product.MARIADB, certificates);
                MysqlFixture fixture = new MysqlFixture(server)) {
            Tls tls = certificates.tls(Certificates.Format.PEM);
            assertFails(fixture, fixture.database.credentials(MysqlServer.READER, server.address(), tls), Code.TLS);
        }
    }

    @Test
    void eachFailedLoginHasItsOwnCode() {
        try (MysqlFixture fixture = new MysqlFixture(Product.MARIADB)) {
            MysqlDatabase database = fixture.database;
            MysqlServer server = database.server();
            assertFails(fixture, database.credentials("nobody", server.address(), Tls.OFF), Code.AUTHENTICATION);
            assertFails(fixture, new MysqlDatabase(server, "absent").credentials(), Code.NOT_FOUND);
            assertFails(
                    fixture,
                    database.credentials("any", Loopback.address(Loopback.freePort()), Tls.OFF),
                    Code.UNREACHABLE);
            assertFails(
                    fixture, database.credentials("any", server.address(), new Tls(true, true, null, null)), Code.TLS);
            assertFails(fixture, MysqlServer.shared(Product.MYSQL).admin().credentials(), Code.SOURCE_SETUP);
        }
    }

    @ParameterizedTest
    @EnumSource
    void thePreflightOffersStatementsThatMendEachWrongSetting(Product product) {
        String[] options = product == Product.MYSQL
                ? new String[] {"--gtid-mode=OFF", "--binlog-format=MIXED", "--binlog-row-image=MINIMAL"}
                : new String[] {"--skip-log-bin", "--binlog-format=MIXED", "--binlog-row-image=MINIMAL"};
        try (MysqlServer server = MysqlServer.start(product, options);
                MysqlFixture fixture = new MysqlFixture(server)) {
            fixture.sql(TABLE);
            assertThat(remedies(fixture))
                    .hasSize(3)
                    .anyMatch(remedy -> remedy.contains("SET GLOBAL binlog_format = ROW;"))
                    .anyMatch(remedy -> remedy.contains("SET GLOBAL binlog_row_image = FULL;"))
                    .anyMatch(remedy -> remedy.contains(product == Product.MYSQL ? "gtid_mode = ON;" : "log_bin"));
            assertThat(fixture.source.follow(Set.of(fixture.table("t")))).containsOnlyKeys(fixture.table("t"));

            offered(fixture).forEach(fixture::sql);

            assertThat(offered(fixture)).isEmpty();
            assertThat(remedies(fixture))
                    .as("but for log_bin, which takes a restart")
                    .hasSize(product == Product.MYSQL ? 0 : 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theGrantsThatAreOfferedRunAsTheyAreShownAndAreEnough(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            MysqlServer server = fixture.database.server();
            String account = "only_" + fixture.database.name();
            fixture.sql(TABLE, "CREATE USER " + account + "@'127.0.0.%' IDENTIFIED BY '" + MysqlServer.PASSWORD + "'");
            Credentials credentials = fixture.database.credentials(account, server.address(), Tls.OFF);
            fixture.connect(credentials);

            Problem refusal = catchThrowableOfType(ProblemException.class, fixture.source::test)
                    .problem();
            assertThat(refusal.remedy().contains("LOCK TABLES")).isEqualTo(product == Product.MYSQL);
            refusal.fix().statements().forEach(fixture::sql);
            fixture.sql("REVOKE LOCK TABLES ON " + fixture.database.name() + ".* FROM " + account + "@'127.0.0.%'");
            fixture.connect(credentials);
            assertThat(remedies(fixture)).hasSize(2).allMatch(remedy -> remedy.startsWith("Run: GRANT REPLICATION"));
            offered(fixture).stream()
                    .filter(statement -> statement.startsWith("GRANT"))
                    .forEach(fixture::sql);
            fixture.connect(credentials);

            assertThat(remedies(fixture)).isEmpty();
            assertThat(offered(fixture)).noneMatch(statement -> statement.startsWith("GRANT"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void theCatalogueHasTheKeysAndWhatCannotBeFollowedIsRefused(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql(
                    "CREATE TABLE t (a int NOT NULL UNIQUE, b int UNIQUE, c int, d int, PRIMARY KEY (d, c))",
                    "CREATE TABLE loose (id int PRIMARY KEY) ENGINE = MyISAM",
                    "CREATE VIEW v AS SELECT a FROM t");
            assertThat(fixture.source.catalog().schemas())
                    .contains(fixture.database.name())
                    .doesNotContain("mysql");
            assertThat(fixture.source.catalog().tables(fixture.database.name())).hasSize(3);
            Table table = fixture.source
                    .catalog()
                    .describe(List.of(fixture.table("t")))
                    .get(fixture.table("t"));
            assertThat(table.uniqueKeys())
                    .map(key -> key.stream().map(Column::name).toList())
                    .containsExactly(List.of("d", "c"), List.of("a"));
            assertThat(fixture.source.follow(
                            Set.of(fixture.table("t"), fixture.table("T"), fixture.table("loose"), fixture.table("v"))))
                    .containsOnlyKeys(fixture.table("T"), fixture.table("loose"), fixture.table("v"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReplicaThatDoesNotLogItsUpdatesIsRefused(Product product) {
        try (MysqlServer primary = MysqlServer.start(product);
                MysqlServer replica = primary.startReplica("--log-slave-updates=OFF");
                MysqlFixture fixture = new MysqlFixture(replica)) {
            fixture.sql(TABLE);

            Waits.await()
                    .untilAsserted(() -> assertThat(remedies(fixture))
                            .singleElement()
                            .asString()
                            .contains("is a replica"));
            assertThat(fixture.source.follow(Set.of(fixture.table("t")))).containsOnlyKeys(fixture.table("t"));
        }
    }

    private static List<String> offered(MysqlFixture fixture) {
        List<String> offered = fixture.source.preflight(List.of(fixture.table("t"))).stream()
                .flatMap(finding -> finding.fix().statements().stream())
                .toList();
        // The fixture's connection takes several statements as one command, which most clients do not.
        assertThat(offered).allMatch(statement -> statement.indexOf(';') == statement.length() - 1);
        return offered;
    }

    private static List<String> remedies(MysqlFixture fixture) {
        return fixture.source.preflight(List.of(fixture.table("t"))).stream()
                .filter(finding -> finding.outcome() == Finding.Outcome.FAILED)
                .map(Finding::remedy)
                .toList();
    }

    private static void assertFails(MysqlFixture fixture, Credentials credentials, Code code) {
        fixture.connect(credentials);
        assertThatThrownBy(fixture.source::test)
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        failure -> assertThat(failure.problem().code())
                                .as(failure.getMessage())
                                .isEqualTo(code))
                .hasMessageNotContaining(MysqlServer.PASSWORD);
    }
}
