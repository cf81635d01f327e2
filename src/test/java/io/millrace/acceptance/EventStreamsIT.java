package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A stream is history: whatever happens to its table, it gets each change that the log has. */
class EventStreamsIT {
    private static final String OUTBOX = "public.outbox";
    private static final String STREAM = "public:outbox";

    @AutoClose
    private final Scenario shop = Scenario.create().intoStreams();

    private final AtomicInteger written = new AtomicInteger();

    @Test
    void routineDdlCostsAnOutboxNoEventAndSendsNoOldRow() {
        createOutbox();
        startEvents("");

        try (Writer writer = writeEvents()) {
            shop.sql(
                    "ALTER TABLE outbox OWNER TO pg_database_owner",
                    "DROP TABLE unused",
                    "DROP TABLE archive",
                    "CREATE INDEX ON outbox (note)",
                    "ALTER TABLE outbox ADD extra int");
            // The look at the catalogue that sees the last statement has seen the others too.
            Notifications.await(shop, "WARNING", "New entries have the new form");
            writer.awaitMore(5);
        }

        assertThat(story(shop.awaitEntries(STREAM, written.get()))).isEqualTo(inserts(written.get()));
        shop.awaitState("ACTIVE");
    }

    @Test
    void anExpressionOnAColumnThatWasNotReadCostsNoEvent() {
        createOutbox();
        startEvents(", \"columns\": [\"id\"]");

        try (Writer writer = writeEvents()) {
            shop.pipeline().save(events(", \"columns\": [\"id\"], \"computed\": {\"loud\": \"row.note.upper()\"}"));
            shop.await(() -> assertThat(shop.redis().entries(STREAM)).anyMatch(entry -> entry.containsKey("loud")));
            writer.awaitMore(5);
        }

        assertThat(story(shop.awaitEntries(STREAM, written.get()))).isEqualTo(inserts(written.get()));
    }

    @Test
    void anExpressionThatAHeldStreamGainsNamesTheWayOutThatLosesNoEvent() {
        createOutbox();
        String before = ", \"columns\": [\"id\"]";
        shop.sql("CREATE TABLE witness (id int PRIMARY KEY)");
        shop.pipeline().save("{\"table\": \"public.witness\"}");
        startEvents(before);
        shop.pipeline().stop(OUTBOX);
        shop.awaitState("HOLD", OUTBOX);
        // Once the later row has arrived, the journal has the event.
        shop.sql("INSERT INTO outbox VALUES (1)", "INSERT INTO witness VALUES (1)");
        shop.awaitEntries("public:witness", 1);
        shop.pipeline().save(events(before + ", \"where\": \"row.note != ''\""));
        shop.pipeline().start();

        assertThat(shop.awaitError(OUTBOX).toString()).contains("'note'", "save the entity as it was");

        shop.pipeline().save(events(before));
        assertThat(story(shop.awaitEntries(STREAM, 1))).containsExactly("insert 1");
    }

    @Test
    void anOutboxThatLacksEventsGetsThoseBeforeTheGapAndThenNamesIt() {
        createOutbox();
        startEvents("");
        shop.pipeline().stop();
        shop.awaitState("HOLD");
        shop.sql(
                "INSERT INTO outbox VALUES (1)",
                "ALTER PUBLICATION millrace_" + shop.pipeline().id()
                        + " DROP TABLE outbox; INSERT INTO outbox VALUES (2)");
        shop.await(() -> assertThat(shop.database().column("SELECT tablename FROM pg_publication_tables"))
                .isNotEmpty());
        shop.pipeline().start();

        assertThat(shop.awaitError(OUTBOX).toString()).contains("HISTORY_LOST", "publi", "withSnapshot=false");
        assertThat(story(shop.redis().entries(STREAM))).containsExactly("insert 1");

        shop.pipeline().command("sync/redo?withSnapshot=false");
        shop.awaitState("ACTIVE");
        shop.sql("INSERT INTO outbox VALUES (3)");
        assertThat(story(shop.awaitEntries(STREAM, 2))).containsExactly("insert 1", "insert 3");
    }

    @Test
    void aGeneratedColumnThatCouldHaveALaterValueIsRefused() {
        shop.sql("CREATE TABLE outbox (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (2 * n) STORED)");

        assertThat(shop.pipeline().trySave(events("")).body()).contains("generated columns [twice]");
        shop.pipeline().save(events(", \"exclude\": [\"twice\"]"));
    }

    @Test
    void aStoredStreamWaitsAtAnEventThatLacksAGeneratedValueAndLosesNothing() {
        shop.sql("CREATE TABLE outbox (id int PRIMARY KEY, n int)");
        startEvents("");
        String kind = shop.database().server().majorVersion() < 18 ? "STORED" : "VIRTUAL";

        shop.sql(
                "ALTER TABLE outbox ADD twice int GENERATED ALWAYS AS (2 * n) " + kind,
                "INSERT INTO outbox VALUES (1, 1); UPDATE outbox SET n = 5");

        assertThat(shop.awaitError(OUTBOX).toString()).contains("generated columns [twice]", "Exclude them");
        assertThat(shop.redis().entries(STREAM)).isEmpty();

        shop.pipeline().save(events(", \"exclude\": [\"twice\"], \"computed\": {\"doubled\": \"2 * row.n\"}"));
        assertThat(shop.awaitEntries(STREAM, 1).get(0))
                .containsEntry("doubled", "2")
                .doesNotContainKey("twice");
    }

    @Test
    void aRepairLeavesAStreamOfEventsAlone() {
        createOutbox();
        startEvents("");

        JsonNode report = Verify.run(shop, "?repair=true").report();

        assertThat(report.required("notes").toString()).contains("stream of events");
        shop.sql("INSERT INTO outbox VALUES (1)");
        assertThat(story(shop.awaitEntries(STREAM, 1))).containsExactly("insert 1");
    }

    @Test
    void aCopyThatNobodyAskedForSkipsNoChange() {
        createOutbox();
        shop.replicate(OUTBOX);

        try (Writer writer = writeEvents()) {
            shop.sql("DROP TABLE archive");
            shop.await(() -> assertThat(story(shop.redis().entries(STREAM))).contains("truncate"));
            writer.awaitMore(5);
        }

        // Besides the events: the archived row, and the marker of a copy that finds no row.
        List<Map<String, String>> entries = shop.awaitEntries(STREAM, 2 * written.get() + 2);
        assertThat(story(entries).stream()
                        .filter(entry -> entry.startsWith("insert"))
                        .skip(1))
                .containsExactlyElementsOf(inserts(written.get()));
        assertThat(shop.redis().fold(STREAM)).isEmpty();
    }

    private void createOutbox() {
        shop.sql(
                "CREATE TABLE outbox (id int PRIMARY KEY, note text DEFAULT 'hi') PARTITION BY RANGE (id)",
                "CREATE TABLE unused PARTITION OF outbox FOR VALUES FROM (-20) TO (-10)",
                "CREATE TABLE archive PARTITION OF outbox FOR VALUES FROM (-10) TO (0)",
                "CREATE TABLE recent PARTITION OF outbox FOR VALUES FROM (0) TO (MAXVALUE)",
                "INSERT INTO outbox VALUES (-1)");
    }

    private void startEvents(String options) {
        shop.pipeline().save(events(options));
        shop.pipeline().command("sync/start?withSnapshot=false");
        shop.awaitState("ACTIVE");
    }

    private static String events(String options) {
        return "{\"table\": \"" + OUTBOX + "\", \"allowedOperations\": [\"INSERT\"]" + options + "}";
    }

    /** Each row is deleted by the transaction that inserts it, so no copy can make up for a change that is skipped. */
    private Writer writeEvents() {
        return new Writer(shop.database(), random -> {
            int id = written.incrementAndGet();
            return "INSERT INTO outbox VALUES (" + id + "); DELETE FROM outbox WHERE id = " + id;
        });
    }

    private static List<String> inserts(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(id -> "insert " + id).toList();
    }
}
