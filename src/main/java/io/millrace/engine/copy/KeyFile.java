package io.millrace.engine.copy;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.millrace.model.problem.Problem;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A set of keys of any size that needs a fixed amount of heap, for example the keys that a copy wrote. It keeps a
 * fingerprint of 64 bits for each key: the latest in a hash table, and the others in sorted runs on disk. It never
 * misses a key that was added, and mistakes another key for an added one once in 2^64 / size look-ups. It is
 * thread-safe.
 */
public final class KeyFile {
    private static final int RUN_KEYS = 1 << 17;

    /** So many runs of one tier are merged into one, which keeps a look-up short however large the set grows. */
    private static final int RUNS_PER_MERGE = 8;

    private static final int LARGEST_RUN = 1 << 26;
    private static final int IDLE_KEYS = 1 << 12;
    private static final long FREE = 0;

    /** The hash has a secret key, so that nobody can choose rows whose fingerprints collide. */
    private static final HashFunction HASH =
            Hashing.sipHash24(new SecureRandom().nextLong(), new SecureRandom().nextLong());

    private final Path folder;
    private final List<LongBuffer> runs = new ArrayList<>();
    private long[] latest = new long[16];
    private int latestCount;

    public KeyFile(Path folder) {
        this.folder = folder;
    }

    static long fingerprint(byte[] key) {
        return HASH.hashBytes(key).asLong();
    }

    public void add(byte[] key) {
        add(fingerprint(key));
    }

    public boolean contains(byte[] key) {
        return contains(fingerprint(key));
    }

    synchronized boolean isEmpty() {
        return latestCount == 0 && runs.isEmpty();
    }

    synchronized void add(long fingerprint) {
        if (latestCount == RUN_KEYS) {
            spill();
        } else if (2 * latestCount == latest.length) {
            long[] full = latest;
            latest = new long[2 * full.length];
            Arrays.stream(full).filter(each -> each != FREE).forEach(each -> latest[slotOf(each)] = each);
        }
        long stored = stored(fingerprint);
        int slot = slotOf(stored);
        latestCount += latest[slot] == FREE ? 1 : 0;
        latest[slot] = stored;
    }

    synchronized boolean contains(long fingerprint) {
        long stored = stored(fingerprint);
        boolean found = latest[slotOf(stored)] != FREE;
        for (int run = 0; run < runs.size() && !found; run++) {
            found = holds(runs.get(run), stored);
        }
        return found;
    }

    /** Moves the keys to disk, unless they are few. Any number of passes may be waiting for their turn. */
    public synchronized void compact() {
        if (latestCount > IDLE_KEYS) {
            spill();
        }
    }

    private static long stored(long fingerprint) {
        return fingerprint == FREE ? 1 : fingerprint;
    }

    private int slotOf(long fingerprint) {
        int mask = latest.length - 1;
        int slot = (int) fingerprint & mask;
        while (latest[slot] != FREE && latest[slot] != fingerprint) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    /** This is an interpolation search, which takes few steps because fingerprints are spread evenly. */
    private static boolean holds(LongBuffer run, long fingerprint) {
        int low = 0;
        int high = run.limit() - 1;
        while (low <= high && fingerprint >= run.get(low) && fingerprint <= run.get(high)) {
            double span = (double) run.get(high) - (double) run.get(low);
            int guess = span == 0
                    ? low
                    : low + (int) (((double) fingerprint - (double) run.get(low)) / span * (high - low));
            long found = run.get(guess);
            if (found == fingerprint) {
                return true;
            }
            if (found < fingerprint) {
                low = guess + 1;
            } else {
                high = guess - 1;
            }
        }
        return false;
    }

    private void spill() {
        runs.add(write(
                Arrays.stream(latest).filter(each -> each != FREE).sorted().iterator()));
        latest = new long[16];
        latestCount = 0;
        while (runs.size() >= RUNS_PER_MERGE) {
            List<LongBuffer> last = runs.subList(runs.size() - RUNS_PER_MERGE, runs.size());
            long size = last.stream().mapToLong(LongBuffer::limit).sum();
            if (tier(last.get(0)) > tier(last.get(RUNS_PER_MERGE - 1)) || size > LARGEST_RUN) {
                return;
            }
            LongBuffer merged =
                    write(merge(last.stream().map(LongBuffer::duplicate).toArray(LongBuffer[]::new)));
            last.clear();
            runs.add(merged);
        }
    }

    /** Runs whose sizes are within the same power of eight are of one tier. */
    private static int tier(LongBuffer run) {
        return (Integer.SIZE - Integer.numberOfLeadingZeros(run.limit())) / 3;
    }

    private static PrimitiveIterator.OfLong merge(LongBuffer[] sorted) {
        return LongStream.range(
                        0, Stream.of(sorted).mapToLong(LongBuffer::limit).sum())
                .map(index -> takeLeast(sorted))
                .iterator();
    }

    private static long takeLeast(LongBuffer[] sorted) {
        LongBuffer least = sorted[0];
        for (LongBuffer run : sorted) {
            if (run.hasRemaining()
                    && (!least.hasRemaining() || run.get(run.position()) < least.get(least.position()))) {
                least = run;
            }
        }
        return least.get();
    }

    private LongBuffer write(PrimitiveIterator.OfLong sorted) {
        // The file is deleted on close and the memory mapping outlives it, so nothing is left on disk however the copy
        // ends.
        try (FileChannel file = FileChannel.open(
                Files.createTempFile(folder, "keys", ".tmp"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer block = ByteBuffer.allocate(8192 * Long.BYTES);
            while (sorted.hasNext()) {
                while (sorted.hasNext() && block.hasRemaining()) {
                    block.putLong(sorted.nextLong());
                }
                for (block.flip(); block.hasRemaining(); ) {
                    file.write(block);
                }
                block.clear();
            }
            return file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()).asLongBuffer();
        } catch (IOException e) {
            throw new Problem(
                            Problem.Code.JOURNAL,
                            "A copy cannot note its keys in " + folder + ": " + e.getMessage() + ".",
                            "Free 32 bytes for each row of the table on that disk.")
                    .exception(e);
        }
    }
}
