package io.millrace.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** Counts the threads and sockets of Millrace's JVM five times a second. It reads Linux's /proc, which costs the JVM nothing. */
final class Census {
    private Census() {}

    static Measurement during(Callable<Measurement> run) throws Exception {
        long pid = ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").endsWith("millrace.jar"))
                .findFirst()
                .orElseThrow()
                .pid();
        Path process = Path.of("/proc", Long.toString(pid));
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

    private static boolean isSocket(Path file) {
        try {
            return Files.readSymbolicLink(file).toString().startsWith("socket:");
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
