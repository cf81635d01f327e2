package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.XReadArgs.StreamOffset;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Settings;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionsIT {
    /** It knows only the names in {@code src/test/resources/hosts}. */
    private final MillraceProcess millrace = MillraceProcess.shared();

    private final PipelineClient pipeline = PipelineClient.create(millrace::api, "connections-" + UUID.randomUUID());

    @AfterEach
    void deletePipeline() {
        millrace.api().delete(pipeline.path(""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "postgresql-cdc"})
    void anUnknownHostIsNamed(String tag) {
        Response answer = connect(pipeline.addAgent(tag), """
                {"host": "unknown.invalid", "port": 1, "databaseName": "0", "username": "u", "password": "p"}""", "{}");

        assertThat(answer.json().required("errorType").asString()).isEqualTo("UNKNOWN_HOST");
        assertThat(answer.json().required("message").asString()).contains("unknown.invalid");
    }

    @Test
    void redisIsFoundUnderANameThatOnlyTheJvmKnows() {
        connect(
                        pipeline.addAgent("redis"),
                        address("known.invalid", RedisServer.shared().port()),
                        "{}")
                .ok();
    }

    @Test
    void aRefusedConnectionLeavesNoErrorInTheLog() {
        String agent = pipeline.addAgent("redis");
        String hasty = "{\"commandTimeoutSeconds\": 1}";
        assertThat(connect(agent, address(Loopback.HOST, Loopback.freePort()), hasty)
                        .body())
                .contains("refused");

        // The first attempt's handshake timer fires while this silence is waited out.
        try (FaultyProxy silent = FaultyProxy.before(RedisServer.shared().port())) {
            silent.stall();
            assertThat(connect(agent, address(Loopback.HOST, silent.address().port()), hasty)
                            .body())
                    .contains("does not answer");
        }

        assertThat(millrace.log()).doesNotContain("Event loop shut down");
    }

    @Test
    void rowsFlowOverTlsThatTrustsUploadedCertificates() throws IOException {
        Certificates certificates = Certificates.shared();
        try (PostgresServer postgres = PostgresServer.startWithTls(certificates);
                RedisServer redis = RedisServer.startWithTls(certificates)) {
            PostgresDatabase database = postgres.createDatabase();
            database.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
            trust(pipeline.addAgent("postgresql-cdc"), database.connectionString(), certificates);
            trust(pipeline.addAgent("redis"), "rediss://" + redis.address(), certificates);

            pipeline.save("public.t");
            pipeline.start();
            Waits.await().until(() -> redis.commands().exists("public::t::1") == 1);
            database.execute("INSERT INTO t VALUES (2)");
            Waits.await().until(() -> redis.commands().exists("public::t::2") == 1);

            assertThat(database.column("SELECT ssl::text FROM pg_stat_ssl JOIN pg_stat_replication USING (pid)"))
                    .containsOnly("true");
            pipeline.delete();
            Waits.await().until(() -> database.slots().isEmpty());
        }
    }

    @Test
    void aScrapeShowsEachGroupsLagAndDropsItWhileRedisIsSilent() {
        try (FaultyProxy proxy = FaultyProxy.before(RedisServer.shared().port());
                RedisDatabase keyspace = RedisServer.shared().createDatabase();
                Scenario shop = Scenario.on(millrace, PostgresServer.shared().createDatabase(), keyspace)) {
            shop.into("redis-streams", keyspace.credentials("", proxy.address(), Settings.NONE), "{}");
            shop.sql("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)");
            shop.replicate("public.t");
            shop.awaitEntries("public:t", 3);
            keyspace.commands().xgroupCreate(StreamOffset.from("public:t", "0"), "slow");

            shop.await(() -> assertThat(scrape())
                    .containsPattern("millrace_stream_group_lag\\{group=\"slow\",.*stream=\"public:t\".*} 3"));

            proxy.stall();
            shop.await(
                    () -> assertThat(scrape()).contains("millrace_lag_seconds").doesNotContain("group=\"slow\""));
            proxy.restore();
        }
    }

    private String scrape() {
        return millrace.api().get("/metrics").ok().body();
    }

    private void trust(String agent, String connectionString, Certificates certificates) throws IOException {
        connect(agent, """
                {"connectionString": "%s", "enableTls": true, "useUploadedCertificate": true}""".formatted(connectionString), "{}").ok();
        assertThat(upload(agent, Certificates.create().authority())
                        .json()
                        .required("errorType")
                        .asString())
                .isEqualTo("TLS");
        upload(agent, certificates.trust(Certificates.Format.PEM)).ok();
    }

    private Response upload(String agent, Path file) throws IOException {
        return millrace.api()
                .send(millrace.api()
                        .request(pipeline.path("/agents/" + agent + "/config/certificate/cert-store"))
                        .PUT(BodyPublishers.ofFile(file)));
    }

    private Response connect(String agent, String host, String options) {
        return millrace.api()
                .put(
                        pipeline.path("/agents/" + agent + "/config/credentials"),
                        "{\"hostCredentials\": %s, \"customHostCredentials\": %s}".formatted(host, options));
    }

    private static String address(String host, int port) {
        return "{\"host\": \"%s\", \"port\": %d}".formatted(host, port);
    }
}
