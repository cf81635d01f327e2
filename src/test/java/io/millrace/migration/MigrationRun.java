package io.millrace.migration;

import static java.util.stream.Collectors.toMap;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.awaitility.core.ConditionTimeoutException;
import tools.jackson.databind.JsonNode;

/** One pipeline whose tables are migrated side by side, in rounds, with a rest after each. */
final class MigrationRun implements AutoCloseable {
    private static final int MIGRATIONS_PER_ROUND = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(Integer.getInteger("migration.patience", 120));

    private final Dialect dialect;
    private final Scenario scenario;
    private final Random seeds;
    private final Report report = new Report();
    private final List<Subject> subjects = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private int tablesMade;
    private int looks;

    MigrationRun(Dialect dialect, long seed) {
        this.dialect = dialect;
        seeds = new Random(seed);
        scenario = Scenario.on(
                        MillraceProcess.shared(),
                        dialect.database(),
                        RedisServer.shared().createDatabase())
                .intoHashes()
                .intoStreams();
        scenario.sql("CREATE TABLE probe (id int PRIMARY KEY, look_0 int)", "INSERT INTO probe VALUES (1, 1)");
        scenario.replicate("""
                {"table": "%s.probe", "target": "redis", "keyMapping": {"prefix": "probe"}}""".formatted(dialect.schema()));
    }

    /** A table with a wrong result is reported and replaced, so that a long run shows every kind of flaw. */
    Report run(int tables, int migrations) {
        while (report.migrations() < migrations) {
            addTables(tables - subjects.size());
            migrateUnderWrites();
            rest(subjects);
        }
        return report;
    }

    /** Returns them once their entities are active and right. */
    List<Subject> addTables(int count) {
        List<Subject> added = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            added.add(new Subject(
                    dialect, scenario.pipeline(), scenario.redis(), report, tablesMade++, seeds.nextLong()));
        }
        subjects.addAll(added);
        added.forEach(Subject::create);
        rest(added);
        return added;
    }

    Scenario scenario() {
        return scenario;
    }

    Map<String, JsonNode> statuses() {
        return scenario.pipeline().statuses().stream()
                .collect(toMap(status -> status.required("entityName").asString(), status -> status));
    }

    private void migrateUnderWrites() {
        AtomicBoolean resting = new AtomicBoolean();
        List<CompletableFuture<Void>> migrated = new ArrayList<>();
        List<CompletableFuture<Void>> written = new ArrayList<>();
        for (Subject subject : subjects) {
            CompletableFuture<Void> migration = CompletableFuture.runAsync(
                    () -> {
                        for (int i = 0; i < MIGRATIONS_PER_ROUND; i++) {
                            subject.migrate();
                        }
                    },
                    threads);
            migrated.add(migration);
            written.add(migration.thenRunAsync(
                    () -> {
                        while (!resting.get()) {
                            subject.application.work(1);
                        }
                    },
                    threads));
        }
        try {
            migrated.forEach(CompletableFuture::join);
            awaitLook();
        } finally {
            resting.set(true);
        }
        written.forEach(CompletableFuture::join);
    }

    /** Waits until Millrace has looked at the catalogue, which a new column of the table {@code probe} shows. */
    private void awaitLook() {
        String column = "look_" + (looks + 1);
        scenario.sql("ALTER TABLE probe ADD " + column + " int DEFAULT 1, DROP look_" + looks++);
        Waits.await().atMost(PATIENCE).until(() -> scenario.redis().commands().hexists("probe::1", column));
    }

    private void rest(List<Subject> resting) {
        List<Subject> waiting = new ArrayList<>(resting);
        try {
            Waits.await().pollInterval(Duration.ofMillis(200)).atMost(PATIENCE).until(() -> {
                Map<String, JsonNode> statuses = statuses();
                waiting.removeIf(subject -> subject.judge(statuses));
                return waiting.stream()
                        .allMatch(subject -> subject.flaws().stream().anyMatch(flaw -> flaw.kind().isFinal));
            });
        } catch (ConditionTimeoutException stillWrong) {
            // The tables that are still waiting are reported with their flaws.
        }
        for (Subject subject : waiting) {
            report.wrong(subject.table, subject.flaws());
            subject.entities.delete(subject.entities.names());
            subject.close();
            subjects.remove(subject);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        subjects.forEach(Subject::close);
        scenario.close();
    }
}
