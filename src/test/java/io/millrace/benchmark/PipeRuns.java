package io.millrace.benchmark;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.fixture.Child;
import io.millrace.fixture.LocalChild;
import io.millrace.fixture.Program;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The limit: Redis is fed the finished commands from a file, with no database to read. */
final class PipeRuns {
    private PipeRuns() {}

    static Measurement load(Bench bench, Outcome.Layout layout) throws Exception {
        Path commands = bench.folder().resolve("commands.resp");
        try (Writer out = Files.newBufferedWriter(commands, US_ASCII)) {
            for (int id = 1; id <= bench.rows(); id++) {
                List<String> command = layout.command(id);
                out.write("*" + command.size() + "\r\n");
                for (String argument : command) {
                    out.write("$" + argument.length() + "\r\n" + argument + "\r\n");
                }
            }
        }
        String port = Integer.toString(bench.redis().server().port());
        ProcessBuilder pipe = new ProcessBuilder(Program.REDIS.commandLine("redis-cli", "-p", port, "--pipe"))
                .redirectInput(commands.toFile());

        // redis-cli is gone before its processor time can be read.
        Stopwatch stopwatch = new Stopwatch(bench, layout, () -> null);
        Child child = new LocalChild(pipe, bench.folder().resolve("pipe.log"));
        Measurement measurement = stopwatch.awaitLastRow(child::tail);
        child.awaitSuccess();
        layout.check(bench.redis(), bench.rows());
        return measurement;
    }
}
