package io.millrace.benchmark;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Patience;
import io.millrace.fixture.PipelineClient;
import java.util.List;

/** The packaged jar through its API, with default settings. Each run has a cold JVM. */
final class MillraceRuns {
    private static final String PLAIN = "public.orders";

    private MillraceRuns() {}

    static Measurement snapshot(Bench bench, String target, Outcome outcome) throws Exception {
        return snapshot(bench, target, PLAIN, outcome);
    }

    static Measurement snapshot(Bench bench, String target, String entity, Outcome outcome) throws Exception {
        try (MillraceProcess millrace =
                MillraceProcess.startWithFlags(bench.options().jvmFlags())) {
            PipelineClient pipeline = configure(millrace, bench, target, entity);
            return measure(millrace, pipeline, bench, outcome, pipeline::start);
        }
    }

    /** The service is down while the changes are written, so that they wait at the source and not in its journal. */
    static Measurement backlog(Bench bench, String target, Outcome outcome) throws Exception {
        try (MillraceProcess millrace =
                MillraceProcess.startWithFlags(bench.options().jvmFlags())) {
            PipelineClient pipeline = configure(millrace, bench, target, PLAIN);
            pipeline.start();
            awaitActive(pipeline);
            bench.prime(outcome);
            millrace.stop();
            bench.writeBacklog();
            return measure(millrace, pipeline, bench, outcome, millrace::restart);
        }
    }

    private static PipelineClient configure(MillraceProcess millrace, Bench bench, String target, String entity) {
        PipelineClient pipeline = PipelineClient.create(millrace::api, "benchmark");
        pipeline.addAgent(bench.database().agentTag(), bench.database().credentials());
        pipeline.addAgent(target, bench.redis().credentials());
        pipeline.save(entity);
        return pipeline;
    }

    private static Measurement measure(
            MillraceProcess millrace, PipelineClient pipeline, Bench bench, Outcome outcome, Runnable start)
            throws Exception {
        Stopwatch stopwatch = new Stopwatch(bench, outcome, millrace::processorTime);
        start.run();
        Measurement measurement = stopwatch.awaitLastRow(millrace::logTail);
        awaitActive(pipeline);
        // Gracefully, so that a flight recording is written, and before the check, so that it sees the final state.
        millrace.stop();
        outcome.check(bench.redis(), bench.rows());
        return measurement;
    }

    private static void awaitActive(PipelineClient pipeline) {
        Patience.await().until(pipeline::states, List.of("ACTIVE")::equals);
    }
}
