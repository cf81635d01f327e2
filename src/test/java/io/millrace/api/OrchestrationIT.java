package io.millrace.api;

import static io.millrace.api.Answers.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Groups, chains, maintenance and schedules, on three tables of one row. */
class OrchestrationIT {
    private static final String EVERY_SECOND = "* * * * * *";

    private final Scenario shop = Scenario.create().intoHashes();
    private final PipelineClient pipeline = shop.pipeline();
    private final ApiClient api = shop.api();

    @BeforeEach
    void saveThreeTables() {
        for (String table : List.of("a", "b", "c")) {
            shop.sql("CREATE TABLE %1$s (id int PRIMARY KEY, n int); INSERT INTO %1$s VALUES (1, 1)".formatted(table));
        }
        pipeline.save("public.*");
    }

    @AfterEach
    void close() {
        shop.close();
    }

    @Test
    void aGroupTakesCommandsForItsEntitiesAlone() {
        String groups = pipeline.path("/config/groups");
        String hot = group("hot");
        assertThat(api.get(groups).ok().json()).isEqualTo(ApiClient.JSON.readTree("""
                [{"groupId": "_default", "name": "default", "description": "", "color": "#00000000"},
                 {"groupId": "%s", "name": "hot", "description": "", "color": "#ff0000"}]""".formatted(hot)));
        assertThat(pipeline.command("sync/start-group?groupId=hot").ok().body()).contains("0 entities");

        api.post(groups + "/" + hot + "/assign", List.of(idOf("public.a"))).ok();
        pipeline.save("{\"table\": \"public.b*\", \"groupId\": \"hot\"}", "public.a");
        assertRefused(pipeline.trySave("{\"table\": \"public.c\", \"groupId\": \"hott\"}"), 400, "Did you mean 'hot'?");
        assertRefused(api.post(groups + "/hot/assign", List.of("public.c", "absent")), 404, "'absent'");
        assertThat(api.get(pipeline.path("/config/entities")).json().findValuesAsString("groupId"))
                .containsExactly(hot, hot, "_default");

        assertRefused(api.post(pipeline.path("/commands/sync/start-group")), 400, "needs 'groupId'");
        assertThat(pipeline.command("sync/start-group?groupId=" + hot).status()).isEqualTo(202);
        shop.awaitState("ACTIVE", "public.a", "public.b");
        assertThat(pipeline.states("public.c")).containsExactly("HOLD");
        pipeline.command("sync/stop?groupId=" + hot, "public.a").ok();
        shop.awaitState("HOLD", "public.a");
        assertThat(pipeline.states("public.b")).containsExactly("ACTIVE");

        assertRefused(api.delete(groups + "/_default"), 400, "default group");
        api.delete(groups + "/hot").ok();
        assertThat(pipeline.status("public.a").required("groupId").asString()).isEqualTo("_default");
    }

    @Test
    void aChainedEntityWaitsForTheSnapshotBeforeIt() {
        String first = group("first");
        shop.sql("UPDATE a SET n = 0");
        pipeline.save("{\"table\": \"a\", \"groupId\": \"first\", \"computed\": {\"share\": \"1 / row.n\"}}");
        chain("public.b", "public.a").ok();
        chain("public.c", "public.b").ok();
        assertRefused(chain("public.a", "public.c"), 400, "cycle", "'public.a' after 'public.c'");
        assertRefused(chain("public.a", "public.a"), 400, "cycle");

        pipeline.start("public.a");
        shop.awaitError("public.a");
        assertThat(waitingFor("public.b")).containsExactly("public.a");
        assertThat(waitingFor("public.c")).containsExactly("public.b");
        assertThat(shop.redis().commands().keys("public::*")).isEmpty();
        String notifications = "/notifications?pipelineId=" + pipeline.id() + "&groupId=";
        shop.await(() -> assertThat(api.get(notifications + first).json().findValuesAsString("groupId"))
                .containsOnly(first));
        assertThat(api.get(notifications + "_default").ok().json()).isEmpty();

        pipeline.stop("public.c");
        pipeline.command("maintenance/enter").ok();
        shop.sql("UPDATE a SET n = 1");
        assertThat(waitingFor("public.b")).containsExactly("public.a");
        pipeline.command("maintenance/exit").ok();
        shop.awaitState("ACTIVE", "public.a", "public.b");
        shop.awaitHashesMatch("b");
        assertThat(pipeline.states("public.c")).containsExactly("HOLD");
        assertThat(waitingFor("public.c")).isEmpty();
    }

    @Test
    void deletingWhatAnEntityWaitsForLetsItStart() {
        chain("public.b", "public.a").ok();
        chain("public.c", "public.a").ok();
        pipeline.start("public.b", "public.c");
        assertThat(waitingFor("public.b")).containsExactly("public.a");
        assertThat(shop.database().slots()).isEmpty();

        api.delete(pipeline.path("/config/chains/public.b")).ok();
        shop.awaitState("ACTIVE", "public.b");
        assertThat(waitingFor("public.c")).containsExactly("public.a");
        api.delete(pipeline.path("/entities/public.a")).ok();
        shop.awaitState("ACTIVE", "public.c");
        assertThat(api.get(pipeline.path("/config/chains")).ok().json()).isEmpty();
    }

    @Test
    void maintenanceResumesExactlyWhatRanAndLosesNothing() {
        shop.intoStreams();
        pipeline.save("public.*");
        pipeline.start("public.a", "public.b");
        shop.awaitState("ACTIVE", "public.a", "public.b");
        pipeline.stop("public.b");
        int entries = shop.awaitEntries("public:a", 1).size();

        assertThat(pipeline.command("maintenance/enter").status()).isEqualTo(202);
        pipeline.command("maintenance/enter").ok();
        shop.awaitState("HOLD");
        shop.sql("INSERT INTO a VALUES (2, 2)");
        assertThat(api.get(pipeline.path(""))
                        .json()
                        .required("isInMaintenanceMode")
                        .asBoolean())
                .isTrue();
        assertThat(pipeline.statuses())
                .map(status -> status.has("resumesAfterMaintenance"))
                .containsExactly(true, false, false);
        for (String command : List.of("sync/start", "sync/stop", "sync/redo-group?groupId=_default", "verify")) {
            assertRefused(api.post(pipeline.path("/commands/" + command)), 406, "maintenance");
        }
        schedule(Map.of("name", "go", "cron", EVERY_SECOND, "action", "start"));
        assertThat(awaitRun(pipeline, "go", "SKIPPED")).contains("maintenance");
        api.delete(pipeline.path("/schedules/go")).ok();
        assertThat(shop.redis().commands().exists("public::a::2")).isZero();

        pipeline.command("maintenance/exit").ok();
        shop.awaitHashesMatch("a");
        assertThat(shop.awaitEntries("public:a", entries + 1)).hasSize(entries + 1);
        shop.awaitState("ACTIVE", "public.a");
        assertThat(pipeline.states("public.b", "public.c")).containsOnly("HOLD");
    }

    @Test
    void schedulesStartCopyVerifyAndHold() {
        api.post(pipeline.path("/config/groups/" + group("hot") + "/assign"), List.of("public.a"))
                .ok();
        assertThat(fire(Map.of("action", "START", "group", "hot"), "DONE")).isEqualTo("Started 1 entity.");
        shop.awaitState("ACTIVE", "public.a");

        fire(Map.of("action", "SNAPSHOT", "entities", List.of("public.a", "public.b")), "DONE", "SKIPPED");
        shop.awaitHashesMatch("b");
        shop.await(() -> assertThat(pipeline.states()).containsExactly("ACTIVE", "HOLD", "HOLD"));
        assertThat(shop.redis().commands().keys("public::c*")).isEmpty();

        shop.redis().commands().del("public::a::1");
        assertThat(fire(Map.of("action", "VERIFY", "group", "hot"), "DIFFERS")).contains("1 missing", "0 repaired");
        fire(Map.of("action", "VERIFY", "group", "hot", "repair", true), "DONE");
        shop.awaitHashesMatch("a");

        fire(Map.of("action", "HOLD"), "DONE");
        shop.awaitState("HOLD");
        shop.sql("DELETE FROM a");
        assertThat(fire(Map.of("action", "VERIFY", "group", "hot"), "INCOMPLETE"))
                .contains("Not judged", "behind the source");
    }

    @Test
    void aScheduledSnapshotCopiesAStreamOfEventsOnlyIfItNamesIt() {
        try (Scenario outbox = Scenario.create().intoStreams()) {
            PipelineClient events = outbox.pipeline();
            outbox.sql("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (LIKE a INCLUDING ALL);"
                    + " INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
            events.save("{\"table\": \"a\", \"allowedOperations\": [\"INSERT\"]}", "public.b");
            events.command("sync/start?withSnapshot=false").ok();
            outbox.awaitState("ACTIVE");
            // Only the record of its first start still says that b began without a copy.
            events.stop();
            events.start();

            assertThat(fire(events, Map.of("action", "SNAPSHOT"), "SKIPPED")).contains("only streams of events");
            assertThat(fire(events, Map.of("action", "SNAPSHOT", "group", "_default"), "SKIPPED"))
                    .contains("only streams of events");
            assertThat(outbox.redis().commands().xlen("public:a")).isZero();

            fire(events, Map.of("action", "SNAPSHOT", "entities", "public.a"), "DONE", "SKIPPED");
            outbox.await(
                    () -> assertThat(outbox.redis().commands().xlen("public:a")).isPositive());
            assertThat(outbox.redis().commands().xlen("public:b")).isZero();
        }
    }

    @Test
    void aBareTableNameFindsTheOnlyEntityOfThatTable() {
        api.post(pipeline.path("/config/groups/" + group("hot") + "/assign"), List.of("a"))
                .ok();
        chain("b", "a").ok();
        pipeline.command("sync/start", "c").ok();
        shop.awaitState("ACTIVE", "public.c");

        shop.sql("CREATE SCHEMA old; CREATE TABLE old.a (id int PRIMARY KEY); CREATE TABLE d (id int PRIMARY KEY)");
        pipeline.save("old.a");
        assertRefused(api.get(pipeline.path("/entities/a")), 404, "Did you mean 'old.a' or 'public.a'?");
        pipeline.save("{\"table\": \"public.d\", \"name\": \"c\"}");
        assertThat(api.get(pipeline.path("/entities/c"))
                        .ok()
                        .json()
                        .required("entityName")
                        .asString())
                .isEqualTo("c");
        assertRefused(api.get(pipeline.path("/entities/d")), 404, "Did you mean 'c'?");
    }

    @Test
    void aScheduledStartDropsTheTruncateOfAOneTimeSnapshotAsAManualOneDoes() {
        for (String table : List.of("b", "c")) {
            shop.redis().commands().hset("public::" + table + "::99", "id", "99");
            // The chain keeps the first copy waiting. Only TRUNCATE_INSERT makes a first copy remove keys.
            chain("public." + table, "public.a").ok();
        }
        pipeline.command("sync/one-time-snapshot?snapshotWriteMethod=TRUNCATE_INSERT", "public.b", "public.c")
                .ok();

        pipeline.start("public.b");
        fire(Map.of("action", "START", "entities", "public.c"), "DONE");
        pipeline.start("public.a");

        shop.awaitState("ACTIVE");
        assertThat(shop.redis().commands().keys("public::*"))
                .containsExactlyInAnyOrder(
                        "public::a::1", "public::b::1", "public::b::99", "public::c::1", "public::c::99");
    }

    @Test
    void aScheduleNeverWidensToTheWholePipeline() {
        String schedules = pipeline.path("/schedules");
        group("hot");
        schedule(Map.of("name", "of a group", "cron", "0 3 1 1 *", "action", "HOLD", "groupId", "hot"));
        JsonNode shown = schedule(
                Map.of("cron", "0 3 1 1 *", "timeZone", "asia/tokyo", "action", "HOLD", "entities", "public.a"));
        assertThat(shown.required("nextRunAt").asString()).endsWith("-12-31T18:00:00Z");
        assertThat(api.put(schedules + "/" + shown.required("scheduleId").asString(), shown)
                        .ok()
                        .json())
                .isEqualTo(shown);

        assertRefused(
                api.post(schedules, Map.of("cron", "@daily", "action", "HOLD", "entity", "public.a")),
                400,
                "no field 'entity'");
        assertRefused(api.post(schedules, Map.of("cron", "@daily", "action", "HOLD", "entities", "absent")), 404);
        assertRefused(api.post(schedules, Map.of("cron", "@daily")), 400, "'action' is missing");
        assertRefused(api.delete(pipeline.path("/config/groups/hot")), 409, "'of a group'");
        api.delete(pipeline.path("/entities/public.a")).ok();
        assertThat(api.get(schedules).json().findValuesAsString("name")).containsExactly("of a group");
    }

    private String group(String name) {
        return api.put(pipeline.path("/config/groups"), Map.of("groupId", "", "name", name, "color", "#F00"))
                .ok()
                .json()
                .required("groupId")
                .asString();
    }

    private ApiClient.Response chain(String entity, String after) {
        return api.put(pipeline.path("/config/chains"), Map.of("entity", entity, "after", after));
    }

    private JsonNode schedule(Map<String, Object> body) {
        return api.post(pipeline.path("/schedules"), body).ok().json();
    }

    private String fire(Map<String, Object> fields, String... outcomes) {
        return fire(pipeline, fields, outcomes);
    }

    /** Lets a schedule fire, once or on a busy machine twice, and deletes it. Returns the last run's message. */
    private String fire(PipelineClient pipeline, Map<String, Object> fields, String... outcomes) {
        Map<String, Object> body = new HashMap<>(fields);
        body.putAll(Map.of("name", "soon", "cron", EVERY_SECOND));
        api.post(pipeline.path("/schedules"), body).ok();
        shop.await(() -> assertThat(
                        api.get(pipeline.path("/schedules/soon")).json().has("lastRun"))
                .isTrue());
        body.put("paused", true);
        api.put(pipeline.path("/schedules/soon"), body).ok();
        String message = awaitRun(pipeline, "soon", outcomes);
        api.delete(pipeline.path("/schedules/soon")).ok();
        return message;
    }

    private String awaitRun(PipelineClient pipeline, String schedule, String... outcomes) {
        return Waits.await()
                .until(
                        () -> api.get(pipeline.path("/schedules/" + schedule))
                                .json()
                                .path("lastRun"),
                        run -> List.of(outcomes).contains(run.path("outcome").asString("")))
                .required("message")
                .asString();
    }

    private List<String> waitingFor(String entity) {
        return pipeline.status(entity)
                .path("waitingFor")
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    private String idOf(String entity) {
        return pipeline.status(entity).required("entityId").asString();
    }
}
