package io.millrace.benchmark;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** What Linux's /proc says of Millrace's JVM. Reading it costs the JVM nothing. */
final class Census {
    private Census() {}

    /** Counts its threads and sockets five times a second. */
    static Measurement during(Callable<Measurement> run) throws Exception {
        Path process = process();
        FutureTask<Measurement> running = Background.run("run", run);
        double threads = 0;
        double sockets = 0;
        do {
            Thread.sleep(200);
            try (Stream<Path> tasks = Files.list(process.resolve("task"));
                    Stream<Path> files = Files.list(process.resolve("fd"))) {
                threads = Math.max(threads, (double) tasks.count());
                sockets = Math.max(
                        sockets, (double) files.filter(Census::isSocket).count());
            }
        } while (!running.isDone());
        return running.get().with(Figure.THREADS, threads).with(Figure.SOCKETS, sockets);
    }

    /** The processor time of its compiler's threads. */
    static Duration compilerTime() throws IOException {
        long nanos = 0;
        for (File task : process().resolve("task").toFile().listFiles()) {
            try {
                if (Files.readString(task.toPath().resolve("comm")).contains("Compiler")) {
                    nanos += Long.parseLong(
                            Files.readString(task.toPath().resolve("schedstat")).split(" ", 2)[0]);
                }
            } catch (NoSuchFileException endedMeanwhile) {
                // Such as an idle thread of the web server.
            }
        }
        return Duration.ofNanos(nanos);
    }

    private static Path process() {
        long pid = ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").endsWith("millrace.jar"))
                .findFirst()
                .orElseThrow()
                .pid();
        return Path.of("/proc", Long.toString(pid));
    }

    private static boolean isSocket(Path file) {
        try {
            return Files.readSymbolicLink(file).toString().startsWith("socket:");
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
