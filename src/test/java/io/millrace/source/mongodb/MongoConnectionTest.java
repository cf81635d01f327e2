package io.millrace.source.mongodb;

import static io.millrace.model.problem.Finding.Outcome.FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MongoServer;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.Source;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class MongoConnectionTest {

    @Test
    void eachMistakeHasItsOwnMessage() {
        Certificates certificates = Certificates.shared();
        Tls trusting = certificates.tls(Certificates.Format.PEM);
        try (MongoServer secured = MongoServer.start(MongoServer.tlsOptions(certificates));
                MongoFixture fixture = new MongoFixture(secured)) {
            fixture.connect(fixture.database.credentials().withTls(trusting));
            fixture.open(null);
            secured.command("{setParameter: 1, tlsMode: 'preferTLS'}");
            fixture.database.insert("c", "{_id: 1}");
            String user = fixture.database.name();
            Address plain = MongoServer.shared().address();
            secured.command("{setParameter: 1, tlsMode: 'requireTLS'}");
            fixture.open(null);
            assertThat(MongoFixture.told(fixture.read(1))).containsExactly("INSERT 1 {}");

            // Each waits some seconds for a server, so they wait together.
            Map<String, CompletableFuture<Problem>> problems = Map.of(
                    "UNREACHABLE.*was refused.*",
                    attempt(Loopback.address(Loopback.freePort()), user, Tls.OFF, Settings.NONE),
                    "UNREACHABLE.*enableTls.*",
                    attempt(secured.address(), user, Tls.OFF, Settings.NONE),
                    "TLS.*not trusted.*",
                    attempt(secured.address(), user, new Tls(true, false, null, null), Settings.NONE),
                    "TLS.*offers TLS.*",
                    attempt(plain, user, trusting, Settings.NONE),
                    "AUTHENTICATION.*'nobody'.*authSource.*",
                    attempt(plain, "nobody", Tls.OFF, Settings.NONE),
                    "AUTHENTICATION.*wants a login.*",
                    attempt(plain, "", Tls.OFF, Settings.NONE),
                    "SOURCE_SETUP.*'other'.*replicaSet.*",
                    attempt(plain, "admin", Tls.OFF, Settings.NONE.with(MongoDescriptor.REPLICA_SET, "other")));
            problems.forEach((pattern, problem) -> assertThat(problem.join().code() + " " + problem.join())
                    .matches(pattern)
                    .doesNotContain(MongoServer.PASSWORD));
            secured.kill();
        }
    }

    @Test
    void aCertificateForAnotherHostIsRefusedAndAStandaloneServerIsNamed() {
        Certificates certificates = Certificates.forAnotherHost();
        try (MongoServer server = MongoServer.startStandalone(MongoServer.tlsOptions(certificates))) {
            Problem problem = attempt(
                            server.address(), "admin", certificates.tls(Certificates.Format.PEM), Settings.NONE)
                    .join();
            assertThat(problem.code()).isEqualTo(Code.TLS);
            assertThat(problem.message()).contains("not for that host name");

            try (Source source = source(server.address(), "admin", new Tls(true, true, null, null), Settings.NONE)) {
                assertThat(source.preflight(List.of())).singleElement().satisfies(finding -> {
                    assertThat(finding.outcome()).isEqualTo(FAILED);
                    assertThat(finding.message() + finding.remedy()).contains("standalone", "--replSet");
                });
            }
        }
    }

    @Test
    void thePreflightGivesTheMissingRoleAndTheCommandForPostImages() {
        MongoServer server = MongoServer.shared();
        server.createUser("without_roles", "");
        try (Source source = source(server.address(), "without_roles", Tls.OFF, Settings.NONE)) {
            assertThat(source.preflight(List.of()))
                    .filteredOn(finding -> finding.outcome() == FAILED)
                    .flatMap(finding -> finding.fix().statements())
                    .containsExactly("db.getSiblingDB(\"admin\")"
                            + ".grantRolesToUser(\"without_roles\", [{role: \"read\", db: \"shop\"}])");
        }
        try (MongoFixture fixture = new MongoFixture()) {
            fixture.database.insert("c", "{}");
            fixture.database.createWithPostImages("exact");
            String name = fixture.database.name();
            assertThat(fixture.source.preflight(
                            List.of(fixture.table, new TableName(name, "exact"), new TableName(name, "missing"))))
                    .map(finding -> finding.outcome().name())
                    .containsExactly("PASSED", "NOT_CHECKED", "PASSED", "WARNING", "PASSED", "FAILED");
        }
    }

    private static CompletableFuture<Problem> attempt(Address address, String user, Tls tls, Settings options) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (Source source = source(address, user, tls, options)) {
                        return catchThrowableOfType(ProblemException.class, source::test)
                                .problem();
                    }
                },
                task -> new Thread(task).start());
    }

    private static Source source(Address address, String user, Tls tls, Settings options) {
        return new MongoSource(
                new Credentials("", List.of(address), "shop", user, new Secret(MongoServer.PASSWORD), tls, options),
                null);
    }
}
