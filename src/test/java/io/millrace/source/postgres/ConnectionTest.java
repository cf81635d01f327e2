package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.T;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.Certificates.Format;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.PgBouncer;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.Change;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.source.Baseline;
import io.millrace.source.ChangeLog;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import io.millrace.source.TableCheck;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ConnectionTest {
    private static final Tls TRUST_ANY = new Tls(true, true, null, null);

    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @Test
    void eachConnectionMistakeHasItsOwnMessage() {
        PostgresDatabase database = fixture.database;
        // A name that is refused without asking DNS.
        assertRefused(at(new Address("::no::host", 5432)), Code.UNKNOWN_HOST, "is unknown");
        assertRefused(at(Loopback.address(Loopback.freePort())), Code.UNREACHABLE, "was refused");
        assertRefused(
                withPassword(database.credentials(), "not-the-one"),
                Code.AUTHENTICATION,
                "password authentication failed");
        assertRefused(withPassword(database.credentials(), ""), Code.AUTHENTICATION, "wants a login");
        assertRefused(database.server().database("absent").credentials(), Code.NOT_FOUND, "databaseName");
        assertRefused(database.credentials("a\0b"), Code.INVALID_INPUT, "NUL");
        assertRefused(with(database, PostgresServer.USER, TRUST_ANY), Code.TLS, "does not offer TLS");
        assertRefused(
                fixture.credentials(PostgresServer.USER, Map.of("slotName", "a\" b")), Code.INVALID_INPUT, "slotName");
    }

    @Test
    void aDatabasesNameStaysText() {
        try (PostgresDatabase odd = fixture.database
                        .server()
                        .createDatabase(fixture.pipelineId + " a/b?sslmode=require&x=%41", "");
                Source source = fixture.source(odd.credentials())) {
            assertThat(source.logIdentity()).contains(odd.name());
        }
    }

    @Test
    void mutualTlsCarriesEverythingAndEachMistakeIsNamed() {
        Certificates certificates = Certificates.shared();
        try (PostgresServer server = PostgresServer.startWithMutualTls(certificates);
                PostgresFixture own = new PostgresFixture(server)) {
            PostgresDatabase database = own.database;
            String role = server.createRole("SUPERUSER");
            assertRefused(with(database, role, Tls.OFF), Code.TLS, "Set enableTls to true");
            assertRefused(with(database, role, new Tls(true, false, null, null)), Code.TLS, "is not trusted");
            assertRefused(
                    with(database, role, certificates.tls(Format.PEM)), Code.AUTHENTICATION, "client certificate");

            assertEverythingWorks(own, own.source(with(database, role, certificates.mutualTls(Format.PKCS12))));
        }
    }

    @Test
    void aCertificateForAnotherHostIsRefusedUnlessAnyIsTrusted() {
        Certificates certificates = Certificates.forAnotherHost();
        try (PostgresServer server = PostgresServer.startWithTls(certificates)) {
            assertRefused(
                    with(server.admin(), PostgresServer.USER, certificates.tls(Format.PEM)),
                    Code.TLS,
                    "is not for the host name");

            assertThat(fixture.source(with(server.admin(), PostgresServer.USER, TRUST_ANY))
                            .catalog()
                            .schemas())
                    .containsExactly("public");
        }
    }

    @Test
    void aPoolerInTransactionModeCarriesEverything() {
        try (PgBouncer pooler = PgBouncer.start(fixture.database.server())) {
            Credentials credentials = pooler.credentials(fixture.database);
            assertRefused(withPassword(credentials, "not-the-one"), Code.AUTHENTICATION, "authentication failed");
            Source source = fixture.source(credentials);

            assertEverythingWorks(fixture, source);
            source.close();
        }
    }

    @Test
    void aCutConnectionEndsTheLogAndCostsTheNextQueryNothing() {
        try (FaultyProxy proxy = FaultyProxy.before(fixture.database.server().port())) {
            Source source = fixture.source(at(proxy.address()));
            source.follow(PostgresFixture.tables("t"));
            ChangeLog log = source.openLog(null, QUIETLY);

            proxy.cut();

            assertThat(PostgresFixture.failureOf(log).code()).isEqualTo(Code.UNREACHABLE);
            assertThat(source.catalog().tables("public")).containsExactly(T);
        }
    }

    private static void assertEverythingWorks(PostgresFixture fixture, Source source) {
        assertThat(source.follow(PostgresFixture.tables("t"))).isEmpty();
        ChangeLog log = source.openLog(null, QUIETLY);
        fixture.sql("INSERT INTO t SELECT g, repeat('x', 100), 0 FROM generate_series(3, 5000) g");
        List<Change> changes = fixture.drain(log);
        assertThat(changes).hasSize(4998);
        Baseline baseline;
        try (Snapshot snapshot = source.openSnapshot(true, QUIETLY);
                Snapshot.TableCopy copy = snapshot.open(T)) {
            assertThat(PostgresFixture.rows(copy)).hasSize(5000);
            baseline = copy.baseline();
        }
        Change change = changes.get(0);
        // More often than the driver runs a statement before it would prepare it.
        for (int i = 0; i < 8; i++) {
            assertThat(source.fetch(change.schema(), List.of(0), List.of(change.after()), change.transaction()))
                    .hasToString("[" + change.after() + "]");
            assertThat(source.check(List.of(baseline))).hasOnlyElementsOfType(TableCheck.Intact.class);
        }
    }

    private void assertRefused(Credentials credentials, Code code, String words) {
        Problem problem = PostgresFixture.problemOf(fixture.source(credentials)::test);
        assertThat(problem.toString()).contains(words).doesNotContain(PostgresServer.PASSWORD, "not-the-one");
        assertThat(problem.code()).isEqualTo(code);
    }

    private Credentials at(Address address) {
        return fixture.database.credentials(PostgresServer.USER, address, Tls.OFF, Settings.NONE);
    }

    private static Credentials with(PostgresDatabase database, String role, Tls tls) {
        return database.credentials(role, database.server().address(), tls, Settings.NONE);
    }

    private static Credentials withPassword(Credentials usual, String password) {
        return new Credentials(
                "",
                usual.hosts(),
                usual.database(),
                usual.username(),
                new Secret(password),
                usual.tls(),
                usual.options());
    }
}
