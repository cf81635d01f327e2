package io.millrace.benchmark;

import io.millrace.fixture.LocalProcess;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.Waits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@link DebeziumToRedis} in a JVM of its own, with the default heap: a quarter of the machine's memory. */
final class DebeziumRuns {
    private @Nullable LocalProcess process;

    Follower follow(Bench bench) {
        LocalProcess jvm = process();
        Path folder = ScratchFolder.folder("debezium");
        List<String> settings = new ArrayList<>(List.of(
                Integer.toString(bench.keyspace().server().port()),
                "database.port=" + bench.database().credentials().hosts().get(0).port(),
                "offset.storage.file.filename=" + folder.resolve("offsets")));
        settings.addAll(bench.load().origin().debezium(bench.database(), folder));
        jvm.tell(String.join("\t", settings));
        Waits.await().until(() -> bench.load().origin().hasReader(bench.database()));
        return new Engine(bench, jvm, new DebeziumStream(bench));
    }

    /** The next run gets a new JVM. */
    void end() {
        if (process != null) {
            process.kill();
            process = null;
        }
    }

    private LocalProcess process() {
        if (process == null) {
            ProcessBuilder java = new ProcessBuilder(
                    MillraceProcess.JAVA,
                    "-classpath",
                    System.getProperty("java.class.path"),
                    DebeziumToRedis.class.getName());
            process = new LocalProcess(java, ScratchFolder.folder("debezium").resolve("debezium.log"));
        }
        return process;
    }

    private record Engine(Bench bench, LocalProcess jvm, Outcome outcome) implements Follower {
        @Override
        public Duration processorTime() {
            return jvm.processorTime();
        }

        @Override
        public String logTail() {
            return jvm.tail();
        }

        @Override
        public void freeze() {
            jvm.freeze();
        }

        @Override
        public void thaw() {
            jvm.thaw();
        }

        @Override
        public void close() {
            jvm.tell("");
            jvm.awaitOutput(DebeziumToRedis.ended(
                    Integer.toString(bench.keyspace().server().port())));
        }
    }
}
