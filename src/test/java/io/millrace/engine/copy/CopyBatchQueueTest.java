package io.millrace.engine.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.engine.worker.MemoryBudget;
import io.millrace.model.change.Position;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Progress;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CopyBatchQueueTest {
    private static final Progress COPYING = new Progress.Copying(1, 0);

    private final AtomicLong seconds = new AtomicLong();

    @Test
    void aLongCatchUpFailsTheCopyOnlyOnceItStandsStill() {
        AtomicReference<CopyBatchQueue> batchQueue = new AtomicReference<>();
        batchQueue.set(new CopyBatchQueue(
                COPYING, false, new MemoryBudget(1 << 20), () -> {}, catchingUpForTenMinutes(batchQueue::get)));

        assertThatThrownBy(() -> fill(batchQueue.get())).hasMessageContaining("the changes that were made before it");

        assertThat(seconds.get()).isGreaterThan(600);
    }

    @Test
    void aCopyWaitsForTheMemoryThatALongCatchUpHolds() {
        MemoryBudget memory = new MemoryBudget(4L * batch().byteSize());
        CopyBatchQueue holder = new CopyBatchQueue(COPYING, false, memory, () -> {});
        holder.put(batch(), 1, new Progress.Copied(1), true);
        CopyBatchQueue waiting =
                new CopyBatchQueue(COPYING, false, memory, () -> {}, catchingUpForTenMinutes(() -> holder));

        assertThatThrownBy(() -> fill(waiting)).hasMessageContaining("Redis took no batch");

        assertThat(seconds.get()).isGreaterThan(600);
    }

    /** A clock that gains 20 seconds whenever it is read, while that feed's route takes a step. */
    private LongSupplier catchingUpForTenMinutes(Supplier<CopyBatchQueue> batchQueue) {
        return () -> {
            long now = seconds.addAndGet(20);
            batchQueue.get().catchingUpAt(new Position(0, Math.min(now, 600), 0));
            return TimeUnit.SECONDS.toNanos(now);
        };
    }

    private static void fill(CopyBatchQueue batchQueue) {
        while (true) {
            batchQueue.put(batch(), 1, COPYING, false);
        }
    }

    private static CommandBuffer batch() {
        CommandBuffer batch = new CommandBuffer(64);
        batch.begin("entity").append("a command");
        return batch;
    }

    @Test
    void copiesThatWaitForTheirStreamsLeaveRoomForTheChangesThatTheyWaitFor() throws InterruptedException {
        CommandBuffer batch = batch();
        long reserved = 2L * batch.byteSize();
        MemoryBudget memory = new MemoryBudget(16 * reserved);
        // Each small table's copy ends with its batch still in its feed, which nobody empties.
        Thread copier = new Thread(() -> {
            try {
                while (true) {
                    new CopyBatchQueue(new Progress.Copying(1, 0), false, memory, () -> {})
                            .put(batch, 1, new Progress.Copied(1), true);
                }
            } catch (CancellationException ended) {
                // The test has interrupted it.
            }
        });
        copier.start();
        try {
            await().until(() -> copier.getState() == Thread.State.TIMED_WAITING);

            assertThat(memory.tryReserve(4 * reserved)).isNotNull();
        } finally {
            copier.interrupt();
            copier.join();
        }
    }
}
