package io.millrace.redis.session;

import io.millrace.model.problem.ProblemException;
import io.millrace.redis.connection.Deployment;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.RedisErrors;
import io.millrace.redis.connection.ServerConnections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Unlinks cache keys a second time after a delay, in case the application refilled one from a read that began before
 * the change. An unlink is safe at any time, so this needs no fence and has its own connection. Keys that are still
 * waiting when the target closes are unlinked early.
 */
final class DelayedInvalidation implements AutoCloseable {

    /** When the waiting keys exceed this size, those that are due first are unlinked early. */
    private static final long MAX_BYTES = 8 << 20;

    private static final int BYTES_PER_KEY = 32;
    private static final long RETRY_MILLIS = 1000;

    /** An unreachable Redis must not hold up a stop for longer than this. */
    private static final long CLOSING_MILLIS = 2000;

    private final Deployment deployment;
    private final PriorityQueue<Due> queue = new PriorityQueue<>(Comparator.comparingLong(Due::atMillis));
    private final Thread thread = new Thread(this::run, "redis-repeater");
    private long bytes;
    private boolean closing;
    private boolean closed;

    DelayedInvalidation(Deployment deployment) {
        this.deployment = deployment;
        thread.setDaemon(true);
    }

    /** @param keysByDelay the keys of a batch that has just succeeded */
    synchronized void add(Map<Long, List<byte[]>> keysByDelay) {
        if (thread.getState() == Thread.State.NEW && !closed) {
            thread.start();
        }
        keysByDelay.forEach((delay, keys) -> put(new Due(now() + delay, keys)));
        try {
            while (bytes > MAX_BYTES && !closed) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw RedisErrors.stopped().exception(e);
        }
    }

    private void run() {
        for (Due due = take(); due != null; due = take()) {
            try (ServerConnections servers = deployment.connect()) {
                for (; due != null; due = take()) {
                    servers.callOrThrow(due.keys.stream()
                            .map(key -> RedisCommand.onKey("UNLINK", key))
                            .toList());
                }
            } catch (ProblemException away) {
                // This is not reported, because delivery meets the same failure and reports it.
                retry(due);
            }
        }
    }

    private synchronized void retry(@Nullable Due due) {
        if (due != null && !closing && bytes + due.bytes() <= MAX_BYTES) {
            put(new Due(now() + RETRY_MILLIS, due.keys));
        }
    }

    private synchronized void put(Due due) {
        queue.add(due);
        bytes += due.bytes();
        notifyAll();
    }

    /** Waits for the next keys that are due, and returns null once this is closed. */
    private synchronized @Nullable Due take() {
        while (!closed && !(closing && queue.isEmpty())) {
            Due first = queue.peek();
            long left = first == null ? Long.MAX_VALUE : first.atMillis - now();
            if (first != null && (left <= 0 || closing || bytes > MAX_BYTES)) {
                bytes -= queue.remove().bytes();
                notifyAll();
                return first;
            }
            try {
                wait(left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                end();
            }
        }
        return null;
    }

    private static long now() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    public void close() {
        synchronized (this) {
            closing = true;
            notifyAll();
        }
        try {
            thread.join(CLOSING_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        end();
    }

    private synchronized void end() {
        closed = true;
        notifyAll();
    }

    private record Due(long atMillis, List<byte[]> keys) {

        long bytes() {
            return keys.stream().mapToLong(key -> key.length + BYTES_PER_KEY).sum();
        }
    }
}
