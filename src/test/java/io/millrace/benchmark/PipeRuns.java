package io.millrace.benchmark;

import io.millrace.fixture.ChildProcess;
import io.millrace.fixture.LocalProcess;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.ServerPackage;
import java.io.BufferedOutputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The limit: Redis is fed the finished commands from a file, with no database to read. */
final class PipeRuns {
    private final Path folder = ScratchFolder.folder("pipe");

    /** The runs of one job share their file, so only the first has every value checked. */
    Measurement load(Bench bench, Outcome.Layout layout) throws Exception {
        Load load = bench.load();
        Path commands = folder.resolve(layout.getClass().getSimpleName() + "-"
                + load.orders().columns().size() + "-" + load.rows());
        boolean first = !Files.exists(commands);
        if (first) {
            try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(commands), 1 << 16)) {
                for (int id = 1; id <= load.rows(); id++) {
                    out.write(Wire.encode(layout.command(id)));
                }
            }
        }
        String port = Integer.toString(bench.keyspace().server().port());
        ProcessBuilder pipe = new ProcessBuilder(ServerPackage.REDIS.commandLine("redis-cli", "-p", port, "--pipe"))
                .redirectInput(commands.toFile());

        // redis-cli is gone before its processor time can be read.
        Stopwatch stopwatch = new Stopwatch(bench, layout, () -> null);
        ChildProcess child = new LocalProcess(pipe, folder.resolve("pipe.log"));
        Measurement measurement = stopwatch.awaitLastRow(child::tail);
        child.awaitSuccess();
        Outcome.expect(layout.count(), (long) load.rows(), "Rows");
        if (first) {
            layout.check();
        }
        return measurement;
    }
}
