package io.millrace.redis;

import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.inserts;
import static io.millrace.redis.Samples.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.Certificates.Format;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.RedisServer;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.model.problem.ProblemException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class ConnectingTest {
    private static final String WRONG = "not-the-secret";
    private static final Tls TRUSTING = new Tls(true, true, null, null);

    @AutoClose
    private static final RedisServer PLAIN = RedisServer.start();

    @AutoClose
    private static final RedisServer MUTUAL = RedisServer.startWithTls(Certificates.shared(), "tls-auth-clients yes");

    @Test
    void aRefusedPort() {
        assertFails(to(Loopback.address(Loopback.freePort()), Tls.OFF), Code.UNREACHABLE, "refused");
    }

    @Test
    void aServerThatNeverAnswers() {
        try (FaultyProxy proxy = FaultyProxy.before(PLAIN.port())) {
            proxy.stall();
            assertFails(to(proxy.address(), Tls.OFF), Code.UNREACHABLE, "does not answer");
        }
    }

    @Test
    void aWrongMissingOrNeedlessPassword() {
        assertFails(as(PLAIN.createUser("+@all"), WRONG, "0"), Code.AUTHENTICATION, "WRONGPASS");
        assertFails(as("", WRONG, "0"), Code.AUTHENTICATION, "leave it blank");
        try (RedisServer locked = RedisServer.start("requirepass secret")) {
            assertFails(to(locked.address(), Tls.OFF), Code.AUTHENTICATION, "NOAUTH");
        }
    }

    @Test
    void aUsernameWithoutAPasswordIsNotTheDefaultUser() {
        PLAIN.call("ACL SETUSER open on nopass ~* +xadd");
        try (Sender sender = new Sender(as("open", "", "0"), stream("t"))) {
            assertThat(sender.session.account().exactlyOnce()).isFalse();
        }
    }

    @Test
    void aDatabaseThatIsForbiddenOrNotThere() {
        assertFails(as(PLAIN.createUser("+hset"), RedisServer.PASSWORD, "1"), Code.PERMISSION, "+select");
        assertFails(as("", "", "999999"), Code.TARGET_SETUP, "databaseName");
        assertFails(as("", "", "shop"), Code.INVALID_INPUT, "databaseName");
    }

    @Test
    void furtherHostsOfWhatIsNoCluster() {
        assertFails(
                credentials(List.of(PLAIN.address(), PLAIN.address()), "", "", "0", Tls.OFF),
                Code.TARGET_SETUP,
                "additionalHosts");
    }

    @Test
    void theConnectionCarriesItsNameAndAnOddOneDoesNoHarm() {
        try (Sender named = new Sender(Samples.with(PLAIN.credentials(), "", "clientName=shop-feed"))) {
            assertThat(PLAIN.commands().clientList()).contains("name=shop-feed");
        }
        try (Sender sender = new Sender(Samples.with(PLAIN.credentials(), "", "clientName=two words"), stream("odd"))) {
            sender.write(insert(1, "a", 0));
        }
        assertThat(PLAIN.commands().xlen("s:odd")).isEqualTo(1);
    }

    @Test
    void tlsOnOneSideOnly() {
        assertFails(to(MUTUAL.address(), Tls.OFF), Code.TLS, "expects TLS");
        assertFails(to(PLAIN.address(), TRUSTING), Code.TLS, "Set enableTls to false");
    }

    @Test
    void anUntrustedCertificate() {
        assertFails(patiently(MUTUAL.address(), new Tls(true, false, null, null)), Code.TLS, "not trusted");
    }

    @Test
    void aCertificateForAnotherHostPassesOnlyIfAnyIsTrusted() {
        Certificates elsewhere = Certificates.forAnotherHost();
        try (RedisServer server = RedisServer.startWithTls(elsewhere);
                Target trusting = Sender.target(patiently(server.address(), TRUSTING))) {
            assertFails(patiently(server.address(), elsewhere.tls(Format.PEM)), Code.TLS, "host name");
            trusting.test();
        }
    }

    @Test
    void aRefusedHandshakeDoesNotCutTheSessionThatIsOpen() {
        try (RedisServer server = RedisServer.startWithTls(Certificates.shared());
                Sender sender = new Sender(server.credentials(), stream("t"))) {
            server.present(Certificates.forAnotherHost());

            assertThat(Sender.problemOf(sender.target::test).code()).isEqualTo(Code.TLS);
            sender.write(inserts(1, 3));

            assertThat(server.commands().xlen("s:t")).isEqualTo(3);
        }
    }

    @Test
    void aMissingClientCertificate() {
        assertFails(patiently(MUTUAL.address(), Certificates.shared().tls(Format.PEM)), Code.TLS, "client certificate");
    }

    @Test
    void aMissingClientCertificateUnderTls12() {
        try (RedisServer server =
                RedisServer.startWithTls(Certificates.shared(), "tls-auth-clients yes", "tls-protocols TLSv1.2")) {
            assertFails(
                    patiently(server.address(), Certificates.shared().tls(Format.PEM)), Code.TLS, "client certificate");
        }
    }

    @ParameterizedTest
    @EnumSource
    void mutualTlsFromPathsAndFromUploads(Format format) throws IOException {
        Tls paths = Certificates.shared().mutualTls(format);
        Tls uploads = new Tls(true, false, uploaded(paths.trust()), uploaded(paths.identity()));
        for (Tls tls : List.of(paths, uploads)) {
            try (Sender sender = new Sender(patiently(MUTUAL.address(), tls), stream(format.name()))) {
                sender.write(inserts(1, 1000));
            }
        }
        assertThat(MUTUAL.commands().xlen("s:" + format)).isEqualTo(2000);
    }

    @Test
    void certificateFilesThatCannotServe(@TempDir Path folder) throws IOException {
        Certificates certificates = Certificates.shared();
        assertFails(trusting(folder.resolve("absent"), ""), Code.TLS, "cannot be read");
        assertFails(trusting(Files.writeString(folder.resolve("text"), WRONG), ""), Code.TLS, "PEM, PKCS12 or JKS");
        assertFails(trusting(certificates.trust(Format.PKCS12), WRONG), Code.TLS, "does not open");
        assertFails(trusting(certificates.trust(Format.JKS), WRONG), Code.TLS, "does not open");
        Tls.Material awaited = new Tls.Material("", Secret.NONE, Secret.NONE);
        assertFails(to(MUTUAL.address(), new Tls(true, false, awaited, null)), Code.TLS, "not been uploaded");
        Tls.Material keyless = new Tls.Material(certificates.clientCertificate().toString(), Secret.NONE, Secret.NONE);
        assertFails(to(MUTUAL.address(), new Tls(true, true, null, keyless)), Code.TLS, "private key");
    }

    private static void assertFails(Credentials credentials, Code code, String words) {
        try (Target target = Sender.target(credentials)) {
            ProblemException failure = catchThrowableOfType(ProblemException.class, target::test);
            Problem problem = failure.problem();
            assertThat(problem.toString()).contains(words);
            assertThat(problem.code()).isEqualTo(code);
            StringWriter logged = new StringWriter();
            failure.printStackTrace(new PrintWriter(logged));
            assertThat(logged.toString()).doesNotContain(WRONG, RedisServer.PASSWORD);
        }
    }

    private static Tls.Material uploaded(Tls.Material file) throws IOException {
        String content = Base64.getEncoder().encodeToString(Files.readAllBytes(Path.of(file.path())));
        return new Tls.Material("", new Secret(content), file.password());
    }

    private static Credentials trusting(Path file, String password) {
        Tls.Material trust = new Tls.Material(file.toString(), Secret.NONE, new Secret(password));
        return to(MUTUAL.address(), new Tls(true, false, trust, null));
    }

    private static Credentials as(String user, String password, String database) {
        return credentials(List.of(PLAIN.address()), user, password, database, Tls.OFF);
    }

    private static Credentials to(Address address, Tls tls) {
        return Samples.with(patiently(address, tls), "", "commandTimeoutSeconds=2");
    }

    private static Credentials patiently(Address address, Tls tls) {
        return credentials(List.of(address), "", "", "0", tls);
    }

    private static Credentials credentials(
            List<Address> hosts, String user, String password, String database, Tls tls) {
        return new Credentials("", hosts, database, user, new Secret(password), tls, Samples.settings());
    }
}
