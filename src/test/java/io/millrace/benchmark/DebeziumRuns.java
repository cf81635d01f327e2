package io.millrace.benchmark;

import io.millrace.fixture.LocalChild;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Patience;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@link DebeziumToRedis} in a cold JVM of its own, with the default heap: a quarter of the machine's memory. */
final class DebeziumRuns {
    private static final OrderStream OUTCOME = new DebeziumStream();

    private DebeziumRuns() {}

    static Measurement snapshot(Bench bench) throws Exception {
        return measure(bench);
    }

    static Measurement backlog(Bench bench) throws Exception {
        LocalChild engine = launch(bench);
        Patience.await().until(() -> bench.origin().hasReader(bench.database()));
        bench.prime(OUTCOME);
        Patience.await().until(() -> offsets(bench).toFile().length() > 0);
        engine.kill();
        bench.writeBacklog();
        return measure(bench);
    }

    private static Measurement measure(Bench bench) throws Exception {
        CompletableFuture<LocalChild> engine = new CompletableFuture<>();
        Stopwatch stopwatch = new Stopwatch(bench, OUTCOME, () -> engine.join().processorTime());
        engine.complete(launch(bench));
        Measurement measurement = stopwatch.awaitLastRow(engine.join()::tail);
        // If it repeated the priming order, the stopwatch was one row early.
        Patience.await().until(() -> OUTCOME.lastOrderId(bench.redis()) == bench.rows());
        engine.join().kill();
        OUTCOME.check(bench.redis(), bench.rows());
        return measurement;
    }

    private static LocalChild launch(Bench bench) {
        List<String> command = new ArrayList<>(List.of(
                MillraceProcess.JAVA,
                "-classpath",
                System.getProperty("java.class.path"),
                DebeziumToRedis.class.getName(),
                Integer.toString(bench.redis().server().port()),
                "database.port=" + bench.database().credentials().hosts().get(0).port(),
                "offset.storage.file.filename=" + offsets(bench)));
        command.addAll(bench.origin().debezium(bench.database(), bench.folder()));
        return new LocalChild(new ProcessBuilder(command), bench.folder().resolve("debezium.log"));
    }

    private static Path offsets(Bench bench) {
        return bench.folder().resolve("offsets");
    }
}
