package io.millrace.benchmark;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

final class Background {
    private Background() {}

    /** On a thread of its own, which does not keep a failed benchmark alive. */
    static <T> FutureTask<T> run(String name, Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
