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
        try (Rig rig = new Rig(Product.MARIADB)) {
            rig.sql(TABLE);
            assertFollows(rig, MysqlServer.READER, "ssl-mode=PREFERRED");

            connect(rig, MysqlServer.READER, "ssl-mode=REQUIRED");
            assertThatThrownBy(rig.source::test).hasMessageContaining("TLS handshake");
            connect(rig, "nobody", "ssl-mode=PREFERRED");
            assertThatThrownBy(rig.source::test).hasMessageContaining("Check the username");
        }
    }

    /** After a hundred handshakes that break off, with no login between them, the server blocks the client's host. */
    @Test
    void preferredBreaksOffNoHandshakeWithAServerThatHasNoTls() {
        try (MysqlServer server = MysqlServer.start(Product.MARIADB);
                Rig rig = new Rig(server)) {
            rig.sql(TABLE);
            assertFollows(rig, MysqlServer.READER, "");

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
                Rig rig = new Rig(server)) {
            String account = server.createAccount("REQUIRE SSL");
            rig.sql(TABLE, "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account);

            for (String query : List.of("", "ssl-mode=PREFERRED", "sslmode=allow", "ssl-mode=VERIFY_CA" + authority)) {
                assertFollows(rig, account, query);
            }
            connect(rig, account, "useSSL=false");
            assertThatThrownBy(rig.source::test).hasMessageContaining("requires TLS");
            connect(rig, account, "ssl-mode=VERIFY_IDENTITY" + authority);
            assertThatThrownBy(rig.source::test).hasMessageContaining("is not for that host name");
        }
    }

    private static void assertFollows(Rig rig, String account, String query) {
        connect(rig, account, query);
        rig.follow("t");
        rig.sql("INSERT INTO t VALUES ()");
        assertThat(rig.drain()).as(query).isNotEmpty();
    }

    private static void connect(Rig rig, String account, String query) {
        rig.connect(Addresses.parse(
                AgentKind.of("mysql"),
                "mysql://%s:%s@%s/%s?%s"
                        .formatted(
                                account,
                                MysqlServer.PASSWORD,
                                rig.database.server().address(),
                                rig.database.name(),
                                query)));
    }
}
