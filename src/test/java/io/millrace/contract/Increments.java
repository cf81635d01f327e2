package io.millrace.contract;

import io.millrace.fixture.Waits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** An application that keeps counting in the first rows of some tables. Closing fails if one of its writes did. */
final class Increments implements AutoCloseable {
    static final int ROWS = 10;

    private final AtomicInteger done = new AtomicInteger();
    private final CompletableFuture<Void> work;
    private volatile boolean stopping;

    Increments(List<SourceUnderTest> sources, String... tables) {
        work = CompletableFuture.runAsync(
                () -> {
                    while (!stopping) {
                        for (String table : tables) {
                            sources.forEach(source -> source.increment(table, 1 + done.get() % ROWS));
                        }
                        done.incrementAndGet();
                    }
                },
                task -> new Thread(task).start());
        awaitMore();
    }

    void awaitMore() {
        int wanted = done.get() + 3;
        Waits.await().until(() -> done.get() >= wanted || work.isDone());
    }

    @Override
    public void close() {
        stopping = true;
        work.join();
    }
}
