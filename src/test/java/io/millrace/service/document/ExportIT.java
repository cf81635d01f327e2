package io.millrace.service.document;

import static io.millrace.fixture.Waits.await;
import static io.millrace.service.document.Shop.apply;
import static io.millrace.service.document.Shop.awaitStates;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.RedisServer;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ExportIT {
    @AutoClose
    private final Shop shop = Shop.create();

    private final MillraceProcess origin = MillraceProcess.shared();

    @Test
    void anExportGivesTheSamePipelineOnAnotherServiceWithTheKey() throws IOException {
        Certificates certificates = Certificates.shared();
        try (RedisServer secure = RedisServer.startWithTls(certificates, "requirepass " + RedisServer.PASSWORD);
                MillraceProcess millrace = startWithTheSameKey()) {
            ApiClient api = origin.api();
            PipelineClient pipeline = PipelineClient.create(origin::api, shop.name());
            api.put(pipeline.path(""), "{\"description\": \"no\", \"variables\": {\"env\": \"007\"}}")
                    .ok();
            String source = pipeline.addAgent("postgresql-cdc", shop.database().credentials());
            String hashes = pipeline.addAgent("redis", shop.redis().credentials());
            String stream = pipeline.addAgent("redis-streams", shop.redis().credentials());
            pipeline.configure(stream, "{\"trimStrategy\": \"MAXLEN\", \"trimMaxLen\": 50}");
            String uploaded = pipeline.addAgent("redis");
            api.put(pipeline.path("/agents/" + uploaded + "/config/credentials"), """
                    {"hostCredentials": {"host": "%s", "password": "%s", "enableTls": true, "useUploadedCertificate": true},
                     "customHostCredentials": {"clientName": "tls"}}""".formatted(
                                    secure.address(), RedisServer.PASSWORD))
                    .ok();
            api.send(api.request(pipeline.path("/agents/" + uploaded + "/config/certificate/cert-store"))
                            .PUT(BodyPublishers.ofFile(certificates.authority())))
                    .ok();
            shop.database().execute("CREATE TABLE \"a.b*\" (id int PRIMARY KEY)");
            pipeline.save("""
                    {"table": "public.customers", "name": "people", "target": ["%s", "%s"], "scope": "", "exclude": ["card"], "rename": {"name": "n"},
                     "where": "row.id > 0", "computed": {"z": "row.id + 1", "a": "row.id"}, "settings": {"ttlSeconds": 600},
                     "embed": [{"as": "orders", "table": "public.orders", "columns": ["total"], "orderBy": "total desc"}]}""".formatted(hashes, uploaded), """
                    {"table": "public.orders", "target": "%s", "allowedOperations": ["INSERT", "UPDATE", "DELETE"], "outputs": [
                      {"type": "zset", "key": "${env}:totals", "value": "{id}", "score": "{total}"},
                      {"type": "string", "key": "${env}:order:{id}", "ttlSeconds": 60}]}""".formatted(uploaded), """
                    {"table": "public.\\"a.b*\\"", "snapshotOnly": true}""");
            for (String prefix : List.of("one", "two")) {
                pipeline.save(
                        """
                        {"entityId": "%s", "entityName": "twin", "agentEntities": [
                          {"agentId": "%s", "entityType": {"type": "Source"}, "table": {"schema": "public", "name": "orders"},
                           "columns": [{"name": "id", "isPK": true}, {"name": "total", "alias": "sum"}]},
                          {"agentId": "%s", "entityType": {"type": "Target"}, "keyMapping": {"prefix": "%s", "separator": ":"}},
                          {"agentId": "%s", "entityType": {"type": "Target"}, "customProperties": {"streamKey": "s-%s"}}]}""".formatted(prefix.equals("one") ? "mine" : "", source, hashes, prefix, stream, prefix));
            }
            pipeline.start("people");
            String arranged = api.get(pipeline.path("/export")).ok().body() + """
                    groups: [{name: core, entities: [people]}]
                    chains: [{entity: public.orders, after: people}]
                    schedules: [{cron: "0 3 * * *", timeZone: Europe/Rome, action: verify, group: core}]
                    """;
            assertThat(apply(api, arranged).ok().json().required("changes")).hasSize(3);
            String plain = api.get(pipeline.path("/export")).ok().body();
            String encrypted =
                    api.get(pipeline.path("/export?secrets=encrypted")).ok().body();
            String entities = withoutIds(api, pipeline);
            pipeline.delete();
            secure.commands().flushall();

            assertThat(apply(millrace.api(), plain).body()).contains("source.password", "none is stored");
            PipelineClient copy = new PipelineClient(
                    millrace::api,
                    apply(millrace.api(), encrypted)
                            .ok()
                            .json()
                            .required("pipelineId")
                            .asString());

            assertThat(millrace.api().get(copy.path("/export")).ok().body())
                    .isEqualTo(plain)
                    .contains("routes:", "certificate: <hidden>");
            assertThat(withoutIds(millrace.api(), copy)).isEqualTo(entities);
            awaitStates(copy, "ACTIVE", "HOLD", "HOLD", "HOLD", "HOLD");
            await().untilAsserted(() ->
                    assertThat(secure.commands().hget("customers::1", "orders")).isEqualTo("[{\"total\":10}]"));
        }
    }

    private MillraceProcess startWithTheSameKey() throws IOException {
        String key =
                Files.readString(origin.dataFolder().resolve("storage.key")).strip();
        return MillraceProcess.start(Map.of("MILLRACE_STORAGE_KEY", key));
    }

    private static String withoutIds(ApiClient api, PipelineClient pipeline) {
        return api.get(pipeline.path("/config/entities")).ok().body().replaceAll("\"[0-9a-f]{8}\"", "id");
    }
}
