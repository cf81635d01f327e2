package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Addresses;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.problem.Problem.Code;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SslModesTest {
    @Test
    void preferAndAllowWorkWithAServerThatHasNoTls() {
        try (PostgresFixture fixture = new PostgresFixture()) {
            assertFollows(fixture, "sslmode=prefer");
            assertFollows(fixture, "sslmode=allow");
            assertThat(PostgresFixture.problemOf(source(fixture, "channel_binding=require")::test)
                            .code())
                    .isEqualTo(Code.TLS);
        }
    }

    @Test
    void eachModeBehavesAsInPsqlWithAServerThatHasTls() throws Exception {
        Certificates certificates = Certificates.forAnotherHost();
        String authority = "&sslrootcert=" + certificates.authority();
        try (PostgresServer server = PostgresServer.startWithTls(certificates);
                PostgresFixture fixture = new PostgresFixture(server)) {
            for (String query : List.of(
                    "",
                    "sslmode=prefer",
                    "sslmode=allow",
                    "sslmode=require&channel_binding=require",
                    "sslmode=verify-ca" + authority)) {
                assertFollows(fixture, query);
            }
            for (String query : List.of(
                    "sslmode=disable",
                    "sslmode=verify-full" + authority,
                    "sslmode=verify-ca&sslrootcert=" + Certificates.shared().authority())) {
                assertThat(PostgresFixture.problemOf(source(fixture, query)::test)
                                .code())
                        .as(query)
                        .isEqualTo(Code.TLS);
            }

            // A server that asks for the password in the clear is what channel binding guards against.
            Files.writeString(
                    Path.of(fixture.database.value("SHOW hba_file")), "host all,replication all all password\n");
            server.restart();
            assertFollows(fixture, "sslmode=require");
            assertThat(PostgresFixture.problemOf(source(fixture, "sslmode=require&channel_binding=require")::test)
                            .toString())
                    .contains("did not bind the login", "scram-sha-256");
        }
    }

    private static void assertFollows(PostgresFixture fixture, String query) {
        try (Source source = source(fixture, query)) {
            assertThat(source.follow(PostgresFixture.tables("t"))).isEmpty();
            try (ChangeLog log = source.openLog(null, PostgresFixture.QUIETLY)) {
                fixture.sql("INSERT INTO t SELECT max(id) + 1, '" + query.length() + "', 0 FROM t");
                assertThat(fixture.drain(log)).as(query).isNotEmpty();
            }
        }
    }

    private static Source source(PostgresFixture fixture, String query) {
        return fixture.source(Addresses.parse(
                AgentKind.of("postgresql"),
                "psql 'postgresql://%s:%s@%s/%s?%s'"
                        .formatted(
                                PostgresServer.USER,
                                PostgresServer.PASSWORD,
                                fixture.database.server().address(),
                                fixture.database.name(),
                                query)));
    }
}
