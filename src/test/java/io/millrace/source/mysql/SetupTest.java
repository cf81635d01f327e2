package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Patience;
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
                Rig rig = new Rig(server)) {
            String account = server.createAccount("REQUIRE X509");
            rig.sql(TABLE, "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account);
            MysqlDatabase database = rig.database;

            assertFails(rig, database.credentials(account, server.address(), Tls.OFF), Code.AUTHENTICATION);
            assertFails(
                    rig, database.credentials(account, server.address(), new Tls(true, false, null, null)), Code.TLS);
            rig.connect(database.credentials(MysqlServer.READER, server.address(), new Tls(true, true, null, null)));
            rig.source.test();

            rig.connect(
                    database.credentials(account, server.address(), certificates.mutualTls(Certificates.Format.PEM)));
            rig.follow("t");
            rig.sql("INSERT INTO t VALUES (1)");
            assertThat(rig.drainTexts()).containsExactly("INSERT ('1')");
            assertThat(rig.copy("t").rows()).hasSize(1);
        }
    }

    @Test
    void aCertificateForAnotherHostIsRefused() {
        Certificates certificates = Certificates.forAnotherHost();
        try (MysqlServer server = MysqlServer.startWithTls(Product.MARIADB, certificates);
                Rig rig = new Rig(server)) {
            Tls tls = certificates.tls(Certificates.Format.PEM);
            assertFails(rig, rig.database.credentials(MysqlServer.READER, server.address(), tls), Code.TLS);
        }
    }

    @Test
    void eachFailedLoginHasItsOwnCode() {
        try (Rig rig = new Rig(Product.MARIADB)) {
            MysqlDatabase database = rig.database;
            MysqlServer server = database.server();
            assertFails(rig, database.credentials("nobody", server.address(), Tls.OFF), Code.AUTHENTICATION);
            assertFails(rig, new MysqlDatabase(server, "absent").credentials(), Code.NOT_FOUND);
            assertFails(
                    rig, database.credentials("any", Loopback.address(Loopback.freePort()), Tls.OFF), Code.UNREACHABLE);
            assertFails(rig, database.credentials("any", server.address(), new Tls(true, true, null, null)), Code.TLS);
            assertFails(rig, MysqlServer.shared(Product.MYSQL).admin().credentials(), Code.SOURCE_SETUP);
        }
    }

    @ParameterizedTest
    @EnumSource
    void thePreflightOffersStatementsThatMendEachWrongSetting(Product product) {
        String[] options = product == Product.MYSQL
                ? new String[] {"--gtid-mode=OFF", "--binlog-format=MIXED", "--binlog-row-image=MINIMAL"}
                : new String[] {"--skip-log-bin", "--binlog-format=MIXED", "--binlog-row-image=MINIMAL"};
        try (MysqlServer server = MysqlServer.start(product, options);
                Rig rig = new Rig(server)) {
            rig.sql(TABLE);
            assertThat(remedies(rig))
                    .hasSize(3)
                    .anyMatch(remedy -> remedy.contains("SET GLOBAL binlog_format = ROW;"))
                    .anyMatch(remedy -> remedy.contains("SET GLOBAL binlog_row_image = FULL;"))
                    .anyMatch(remedy -> remedy.contains(product == Product.MYSQL ? "gtid_mode = ON;" : "log_bin"));
            assertThat(rig.source.follow(Set.of(rig.table("t")))).containsOnlyKeys(rig.table("t"));

            offered(rig).forEach(rig::sql);

            assertThat(offered(rig)).isEmpty();
            assertThat(remedies(rig))
                    .as("but for log_bin, which takes a restart")
                    .hasSize(product == Product.MYSQL ? 0 : 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theGrantsThatAreOfferedRunAsTheyAreShownAndAreEnough(Product product) {
        try (Rig rig = new Rig(product)) {
            MysqlServer server = rig.database.server();
            String account = "only_" + rig.database.name();
            rig.sql(TABLE, "CREATE USER " + account + "@'127.0.0.%' IDENTIFIED BY '" + MysqlServer.PASSWORD + "'");
            Credentials credentials = rig.database.credentials(account, server.address(), Tls.OFF);
            rig.connect(credentials);

            Problem refusal = catchThrowableOfType(ProblemException.class, rig.source::test)
                    .problem();
            refusal.fix().statements().forEach(rig::sql);
            rig.sql("REVOKE LOCK TABLES ON " + rig.database.name() + ".* FROM " + account + "@'127.0.0.%'");
            rig.connect(credentials);
            assertThat(remedies(rig)).hasSize(2).allMatch(remedy -> remedy.startsWith("Run: GRANT REPLICATION"));
            offered(rig).stream()
                    .filter(statement -> statement.startsWith("GRANT"))
                    .forEach(rig::sql);
            rig.connect(credentials);

            assertThat(remedies(rig)).isEmpty();
            assertThat(offered(rig)).noneMatch(statement -> statement.startsWith("GRANT"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void theCatalogueHasTheKeysAndWhatCannotBeFollowedIsRefused(Product product) {
        try (Rig rig = new Rig(product)) {
            rig.sql(
                    "CREATE TABLE t (a int NOT NULL UNIQUE, b int UNIQUE, c int, d int, PRIMARY KEY (d, c))",
                    "CREATE TABLE loose (id int PRIMARY KEY) ENGINE = MyISAM",
                    "CREATE VIEW v AS SELECT a FROM t");
            assertThat(rig.source.catalog().schemas())
                    .contains(rig.database.name())
                    .doesNotContain("mysql");
            assertThat(rig.source.catalog().tables(rig.database.name())).hasSize(3);
            Table table = rig.source.catalog().describe(List.of(rig.table("t"))).get(rig.table("t"));
            assertThat(table.uniqueKeys())
                    .map(key -> key.stream().map(Column::name).toList())
                    .containsExactly(List.of("d", "c"), List.of("a"));
            assertThat(rig.source.follow(Set.of(rig.table("t"), rig.table("T"), rig.table("loose"), rig.table("v"))))
                    .containsOnlyKeys(rig.table("T"), rig.table("loose"), rig.table("v"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReplicaThatDoesNotLogItsUpdatesIsRefused(Product product) {
        try (MysqlServer primary = MysqlServer.start(product);
                MysqlServer replica = primary.startReplica("--log-slave-updates=OFF");
                Rig rig = new Rig(replica)) {
            rig.sql(TABLE);

            Patience.await()
                    .untilAsserted(() ->
                            assertThat(remedies(rig)).singleElement().asString().contains("is a replica"));
            assertThat(rig.source.follow(Set.of(rig.table("t")))).containsOnlyKeys(rig.table("t"));
        }
    }

    private static List<String> offered(Rig rig) {
        List<String> offered = rig.source.preflight(List.of(rig.table("t"))).stream()
                .flatMap(finding -> finding.fix().statements().stream())
                .toList();
        // The fixture's connection takes several statements as one command, which most clients do not.
        assertThat(offered).allMatch(statement -> statement.indexOf(';') == statement.length() - 1);
        return offered;
    }

    private static List<String> remedies(Rig rig) {
        return rig.source.preflight(List.of(rig.table("t"))).stream()
                .filter(finding -> finding.outcome() == Finding.Outcome.FAILED)
                .map(Finding::remedy)
                .toList();
    }

    private static void assertFails(Rig rig, Credentials credentials, Code code) {
        rig.connect(credentials);
        assertThatThrownBy(rig.source::test)
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        failure -> assertThat(failure.problem().code())
                                .as(failure.getMessage())
                                .isEqualTo(code))
                .hasMessageNotContaining(MysqlServer.PASSWORD);
    }
}
