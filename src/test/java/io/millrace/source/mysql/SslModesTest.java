package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.Addresses;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.model.pipeline.AgentKind;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SslModesTest {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY AUTO_INCREMENT)";

    @Test
    void preferredFallsBackToAServerThatHasNoTlsAndRequiredDoesNot() {
        try (MysqlFixture fixture = new MysqlFixture(Product.MARIADB)) {
            fixture.sql(TABLE);
            assertFollows(fixture, MysqlServer.READER, "ssl-mode=PREFERRED");

            connect(fixture, MysqlServer.READER, "ssl-mode=REQUIRED");
            assertThatThrownBy(fixture.source::test).hasMessageContaining("TLS handshake");
            connect(fixture, "nobody", "ssl-mode=PREFERRED");
            assertThatThrownBy(fixture.source::test).hasMessageContaining("Check the username");
        }
    }

    /** After a hundred handshakes that break off, with no login between them, the server blocks the client's host. */
    @Test
    void preferredBreaksOffNoHandshakeWithAServerThatHasNoTls() {
        try (MysqlServer server = MysqlServer.start(Product.MARIADB);
                MysqlFixture fixture = new MysqlFixture(server)) {
            fixture.sql(TABLE);
            assertFollows(fixture, MysqlServer.READER, "");

            assertThat(server.admin()
                            .value("SELECT VARIABLE_VALUE FROM information_schema.GLOBAL_STATUS"
                                    + " WHERE VARIABLE_NAME = 'ABORTED_CONNECTS'"))
                    .isEqualTo("0");
        }
    }

    @Test
    void preferredEncryptsForAnAccountThatRequiresIt() {
        Certificates certificates = Certificates.forAnotherHost();
        String authority = "&ssl-ca=" + certificates.authority();
        try (MysqlServer server = MysqlServer.startWithTls(Product.MYSQL, certificates);
                MysqlFixture fixture = new MysqlFixture(server)) {
            String account = server.createAccount("REQUIRE SSL");
            fixture.sql(TABLE, "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account);

            for (String query : List.of("", "ssl-mode=PREFERRED", "sslmode=allow", "ssl-mode=VERIFY_CA" + authority)) {
                assertFollows(fixture, account, query);
            }
            connect(fixture, account, "useSSL=false");
            assertThatThrownBy(fixture.source::test).hasMessageContaining("requires TLS");
            connect(fixture, account, "ssl-mode=VERIFY_IDENTITY" + authority);
            assertThatThrownBy(fixture.source::test).hasMessageContaining("is not for that host name");
        }
    }

    private static void assertFollows(MysqlFixture fixture, String account, String query) {
        connect(fixture, account, query);
        fixture.follow("t");
        fixture.sql("INSERT INTO t VALUES ()");
        assertThat(fixture.drain()).as(query).isNotEmpty();
    }

    private static void connect(MysqlFixture fixture, String account, String query) {
        fixture.connect(Addresses.parse(
                AgentKind.of("mysql"),
                "mysql://%s:%s@%s/%s?%s"
                        .formatted(
                                account,
                                MysqlServer.PASSWORD,
                                fixture.database.server().address(),
                                fixture.database.name(),
                                query)));
    }
}
