package io.millrace.service.orchestration;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.SharedStore;
import io.millrace.fixture.Waits;
import io.millrace.fixture.WebhookReceiver;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One story, since each process costs seconds: two replicas, then a takeover, then none, then a restart. */
class AcrossReplicasIT {
    private static final String SECRET = "the secret of this webhook";

    @Test
    void everythingHappensOnceAndOutlivesItsReplica() {
        try (SharedStore store = new SharedStore();
                WebhookReceiver receiver = new WebhookReceiver()) {
            MillraceProcess one = store.startReplica("one");
            try (Scenario shop = Scenario.on(one).intoHashes()) {
                shop.sql("CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (LIKE a INCLUDING ALL)");
                shop.sql("INSERT INTO a VALUES (1, 0); INSERT INTO b VALUES (1, 1)");
                PipelineClient first = shop.pipeline();
                first.save("{\"table\": \"a\", \"computed\": {\"share\": \"1 / row.n\"}}", "public.b");
                one.api()
                        .put(first.path("/config/chains"), Map.of("entity", "public.b", "after", "public.a"))
                        .ok();
                first.start();
                shop.awaitError("public.a");
                MillraceProcess two = store.startReplica("two");
                PipelineClient second = new PipelineClient(two::api, first.id());

                aScheduleFiresOnce(first, second);
                aNotificationIsSentOnce(store, receiver, first, second);

                assertThat(second.status("public.b").required("owner").asString())
                        .isEqualTo("one");
                one.kill();
                assertThat(second.status("public.b").required("waitingFor")).hasSize(1);
                shop.sql("UPDATE a SET n = 1");
                Waits.await().untilAsserted(() -> assertThat(second.states()).containsOnly("ACTIVE"));
                shop.awaitHashesMatch("b");

                receiver.answerWith(503);
                two.api().post(second.path("/commands/verify")).ok();
                Waits.await().until(() -> refused(receiver).size() > 1);
                scheduleDaily(second, "HOLD", Duration.ofHours(3));
                scheduleDaily(second, "START", Duration.ofHours(5));
                scheduleDaily(second, "SNAPSHOT", Duration.ofHours(2));
                two.stop();
                // As if the service had been down for a week.
                store.database().execute("UPDATE schedules SET next_at_ms = next_at_ms - 7 * 86400000");
                receiver.answerWith(200);
                one.restart();

                missedTimesAreMadeUpByTheRule(shop);
                WebhookReceiver.Call unlucky = refused(receiver).get(0);
                shop.await(() -> assertThat(receiver.calls())
                        .filteredOn(call -> call.status() == 200 && call.body().equals(unlucky.body()))
                        .map(call -> call.header("webhook-id"))
                        .containsExactly(unlucky.header("webhook-id")));
                assertThat(refused(receiver)).map(WebhookReceiver.Call::body).containsOnly(unlucky.body());
            }
        }
    }

    private static void aScheduleFiresOnce(PipelineClient first, PipelineClient second) {
        List<String> names = List.of("x", "y", "z");
        for (String name : names) {
            first.api()
                    .get()
                    .post(first.path("/schedules"), Map.of("name", name, "cron", "* * * * * *", "action", "START"))
                    .ok();
        }
        Waits.await().until(() -> firings(second).size() >= 3 * names.size());
        names.forEach(name ->
                second.api().get().delete(second.path("/schedules/" + name)).ok());
        assertThat(firings(first)).doesNotHaveDuplicates();
    }

    private static void aNotificationIsSentOnce(
            SharedStore store, WebhookReceiver receiver, PipelineClient first, PipelineClient second) {
        first.api()
                .get()
                .post(
                        "/webhooks",
                        Map.of(
                                "name",
                                "all",
                                "url",
                                receiver.url("/t0ken"),
                                "secret",
                                SECRET,
                                "levels",
                                List.of("INFO", "WARNING", "ERROR")))
                .ok();
        assertThat(store.database().rows("TABLE webhooks").toString())
                .contains("all")
                .doesNotContain(SECRET, "t0ken");
        for (int round = 0; round < 10; round++) {
            first.command("maintenance/enter");
            second.command("maintenance/exit");
        }
        Waits.await().until(() -> backlog(first) == 0);
        assertThat(receiver.calls())
                .filteredOn(call -> call.message().startsWith("Maintenance"))
                .hasSize(20);
        assertThat(receiver.calls())
                .map(call -> call.json().required("id").asLong())
                .doesNotHaveDuplicates()
                .isSorted();
    }

    /** The hold came after the start, whatever their names; the snapshot is too late. */
    private static void missedTimesAreMadeUpByTheRule(Scenario shop) {
        String schedules = shop.pipeline().path("/schedules");
        shop.await(() -> assertThat(shop.api().get(schedules).json().findValuesAsString("outcome"))
                .containsExactly("DONE", "MISSED", "DONE"));
        shop.awaitState("HOLD");
        for (JsonNode schedule : shop.api().get(schedules).json()) {
            Instant next = Instant.parse(schedule.required("nextRunAt").asString());
            assertThat(next).isAfter(Instant.now());
            assertThat(Instant.parse(schedule.at("/lastRun/dueAt").asString()))
                    .isEqualTo(next.minus(Duration.ofDays(1)));
        }
    }

    private static void scheduleDaily(PipelineClient pipeline, String action, Duration ago) {
        ZonedDateTime time = ZonedDateTime.now(ZoneOffset.UTC).minus(ago);
        String cron = time.getMinute() + " " + time.getHour() + " * * *";
        pipeline.api()
                .get()
                .post(pipeline.path("/schedules"), Map.of("cron", cron, "action", action))
                .ok();
    }

    /** From the audit trail: each schedule with the time that it fired for. */
    private static List<String> firings(PipelineClient pipeline) {
        return pipeline.api()
                .get()
                .get("/audit?limit=1000&textToSearch=Due")
                .ok()
                .json()
                .valueStream()
                .map(entry -> entry.required("actor").asString()
                        + entry.required("subject").asString())
                .toList();
    }

    private static long backlog(PipelineClient through) {
        return through.api().get().get("/webhooks").ok().json().at("/0/backlog").asLong();
    }

    private static List<WebhookReceiver.Call> refused(WebhookReceiver receiver) {
        return receiver.calls().stream().filter(call -> call.status() == 503).toList();
    }
}
