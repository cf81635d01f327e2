package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.debezium.engine.ChangeEvent;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.source.postgres.connection.PostgresOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The procedures of docs/migration.md, while an application writes. */
class CutOverIT {
    private static final String WITHOUT_COPY = "sync/start?withSnapshot=false";
    private static final String DEBEZIUMS_STREAM = "shop.public.t";
    private static final String THREE_MORE_ROWS =
            "INSERT INTO t SELECT last + g, 'new', 0 FROM (SELECT max(id) AS last FROM t) t, generate_series(1, 3) g";

    private final PostgresDatabase database = PostgresServer.shared().createDatabase();
    private final RedisDatabase redis = RedisServer.shared().createDatabase();

    @Test
    void hashesPassFromTheOldToolWithoutACopy() throws IOException {
        database.execute(Samples.TABLE, Samples.insertRows(1, 2000));
        try (Scenario shop =
                        Scenario.on(MillraceProcess.shared(), database, redis).intoHashes();
                OldTool old = new OldTool(database, this::writeHash)) {
            try (Writer application = Writer.onSample(database, 2000)) {
                shop.pipeline().save(Samples.ENTITY);
                shop.pipeline().command(WITHOUT_COPY);
                shop.awaitState("ACTIVE");
                shop.pipeline().stop();
                shop.awaitState("HOLD");

                old.awaitPastNow();
                old.close();
                application.awaitMore(100);

                shop.pipeline().start();
                shop.awaitState("ACTIVE");
                application.awaitMore(100);
            }
            shop.awaitHashesMatch("t");
            Verify.assertClean(shop);
            old.retire();
            assertNothingCopied(shop.pipeline());
        }
    }

    @Test
    void aStreamGoesOnFromDebeziumsSlot() throws IOException {
        database.execute(Samples.TABLE, Samples.TWO_ROWS);
        ApiClient api = MillraceProcess.shared().api();
        try (database;
                redis;
                OldTool old = new OldTool(database, this::appendEntry)) {
            int seam;
            PipelineClient pipeline;
            try (Writer application = new Writer(database, random -> THREE_MORE_ROWS)) {
                old.awaitPastNow();
                old.close();
                seam = redis.entries(DEBEZIUMS_STREAM).size();
                application.awaitMore(100);

                JsonNode applied =
                        api.post("/pipelines/apply", manualsDocument(old)).ok().json();
                pipeline = new PipelineClient(
                        () -> api, applied.required("pipelineId").asString());
                Waits.await().untilAsserted(() -> assertThat(pipeline.states()).containsOnly("ACTIVE"));
                application.awaitMore(100);
            }
            Waits.await().untilAsserted(() -> assertThat(ids()).endsWith(lastRow()));

            List<Integer> ids = ids();
            int resumedAt = ids.get(seam);
            assertThat(resumedAt).as("Millrace's first row").isLessThanOrEqualTo(seam + 1);
            assertThat(ids.subList(0, seam)).isEqualTo(range(1, seam));
            assertThat(ids.subList(seam, ids.size())).isEqualTo(range(resumedAt, lastRow()));
            assertNothingCopied(pipeline);
            assertThat(api.get("/notifications?pipelineId=" + pipeline.id()).body())
                    .contains("The log was taken over from another reader");
            pipeline.delete();
        }
    }

    @Test
    void theSlotsBacklogOutlastsACrashBeforeRedisWasReached() {
        String slot = slotWithBacklog();
        MillraceProcess millrace = MillraceProcess.shared();
        try (FaultyProxy proxy = FaultyProxy.before(redis.server().port());
                Scenario shop = onSlot(millrace, slot, OldTool.PUBLICATION)) {
            shop.into("redis-streams", redis.credentials("", proxy.address(), Settings.NONE), "{}");
            shop.pipeline().save(Samples.ENTITY, """
                    {"name": "skipping", "table": "public.t", "settings": {"streamKey": "skipping"}}""");
            proxy.refuse();
            shop.pipeline().command(WITHOUT_COPY);
            Notifications.await(shop, "INFO", "taken over");
            shop.pipeline().command("sync/redo?withSnapshot=false", "skipping");

            millrace.kill();
            proxy.restore();
            millrace.restart();
            shop.awaitState("ACTIVE");
            shop.sql(Samples.insertRows(4, 4));

            assertThat(Samples.story(shop.awaitEntries(Samples.STREAM, 2))).containsExactly("insert 3", "insert 4");
            assertThat(Samples.story(shop.awaitEntries("skipping", 1))).containsExactly("insert 4");
        }
    }

    @Test
    void aMisspeltSlotOrAForgottenPublicationLosesNothingOnceItIsCorrected() {
        String slot = slotWithBacklog();
        try (Scenario shop = onSlot(MillraceProcess.shared(), slot + "x", OldTool.PUBLICATION)
                .intoStreams()) {
            shop.pipeline().save(Samples.ENTITY);
            shop.pipeline().command(WITHOUT_COPY);
            awaitRemedy(shop, "set slotName");

            shop.pipeline().tryCredentials(shop.sourceId(), named(slot, "")).ok();
            awaitRemedy(shop, "set publicationName");
            assertThat(database.slots()).containsExactly(slot);

            shop.pipeline()
                    .tryCredentials(shop.sourceId(), named(slot, OldTool.PUBLICATION))
                    .ok();
            assertThat(Samples.story(shop.awaitEntries(Samples.STREAM, 1))).containsExactly("insert 3");
        }
    }

    @Test
    void aBacklogThatCannotBeReadIsGivenUpByARedo() {
        try (Scenario shop =
                onSlot(MillraceProcess.shared(), slotWithBacklog(), "").intoStreams()) {
            shop.pipeline().save(Samples.ENTITY);
            shop.pipeline().command(WITHOUT_COPY);
            awaitRemedy(shop, "sync/redo");

            shop.pipeline().command("sync/redo");

            shop.awaitStreamMatches("t");
        }
    }

    private static void awaitRemedy(Scenario shop, String words) {
        shop.await(() -> assertThat(
                        shop.awaitError(Samples.ENTITY).required("remedy").asString())
                .contains(words));
    }

    /** Rows 1 and 2 are older than the slot, and row 3 waits in it. */
    private String slotWithBacklog() {
        String slot = "old_" + database.name();
        database.execute(
                Samples.TABLE,
                Samples.TWO_ROWS,
                "CREATE PUBLICATION " + OldTool.PUBLICATION + " FOR TABLE t",
                "SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')",
                Samples.insertRows(3, 3));
        return slot;
    }

    private Scenario onSlot(MillraceProcess millrace, String slot, String publication) {
        return Scenario.on(millrace, database, named(slot, publication), redis);
    }

    private Credentials named(String slot, String publication) {
        Settings names =
                Settings.NONE.with(PostgresOptions.SLOT_NAME, slot).with(PostgresOptions.PUBLICATION_NAME, publication);
        return database.credentials(PostgresServer.USER, database.server().address(), Tls.OFF, names);
    }

    private String manualsDocument(OldTool old) throws IOException {
        String manual = Files.readString(Path.of("docs/migration.md"));
        return manual.split("```(yaml)?", -1)[1]
                .replace("name: shop", "name: " + database.name())
                .replace("postgresql://debezium@db:5432/shop", database.connectionString())
                .replace("{env: SHOP_DB_PASSWORD}", PostgresServer.PASSWORD)
                .replace("slotName: debezium", "slotName: " + old.slot())
                .replace("redis://redis:6379/0", "redis://" + redis.server().address() + "/" + redis.index());
    }

    private List<Integer> ids() {
        return redis.entries(DEBEZIUMS_STREAM).stream()
                .map(entry -> ApiClient.JSON.readTree(entry.values().iterator().next()))
                .map(envelope -> envelope.requiredAt("/after/id").asInt())
                .toList();
    }

    private int lastRow() {
        return (int) database.number("SELECT max(id) FROM t");
    }

    private static List<Integer> range(int first, int last) {
        return IntStream.rangeClosed(first, last).boxed().toList();
    }

    private static void assertNothingCopied(PipelineClient pipeline) {
        assertThat(pipeline.api().get().get("/metrics").ok().body().lines())
                .filteredOn(line -> line.startsWith("millrace_snapshot_rows_total{") && line.contains(pipeline.id()))
                .singleElement()
                .asString()
                .endsWith(" 0.0");
    }

    /** As Debezium Server's Redis sink does by default. */
    private void appendEntry(ChangeEvent<String, String> event) {
        redis.commands().xadd(event.destination(), event.key(), event.value());
    }

    private void writeHash(ChangeEvent<String, String> event) {
        String key =
                Samples.key(ApiClient.JSON.readTree(event.key()).required("id").asInt());
        JsonNode after = ApiClient.JSON.readTree(event.value()).required("after");
        if (after.isNull()) {
            redis.commands().del(key);
        } else {
            Map<String, String> fields = new HashMap<>();
            after.forEachEntry((column, value) -> fields.put(column, value.asString()));
            redis.commands().hset(key, fields);
        }
    }
}
