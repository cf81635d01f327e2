package io.millrace.engine.copy;

import io.millrace.model.problem.Problem;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * A set of keys of any size that needs a fixed amount of heap, for example the keys that a copy wrote. It keeps 64 bits
 * of each key's digest, in sorted runs on disk. It never misses a key that was added, and mistakes another key for an
 * added one once in 2^64 / size look-ups.
 */
public final class KeyFile {
    private static final int RUN_KEYS = 1 << 19;

    private final Path folder;
    private final MessageDigest digest;
    private final List<LongBuffer> runs = new ArrayList<>();
    private long[] latest = new long[1024];
    private int latestCount;
    private boolean sorted = true;

    public KeyFile(Path folder) {
        this.folder = folder;
        try {
            digest = MessageDigest.getInstance("MD5");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public void add(byte[] key) {
        if (latestCount == RUN_KEYS) {
            spill();
        } else if (latestCount == latest.length) {
            latest = Arrays.copyOf(latest, 2 * latestCount);
        }
        latest[latestCount++] = fingerprint(key);
        sorted = false;
    }

    public boolean contains(byte[] key) {
        if (!sorted) {
            Arrays.sort(latest, 0, latestCount);
            sorted = true;
        }
        long fingerprint = fingerprint(key);
        return Arrays.binarySearch(latest, 0, latestCount, fingerprint) >= 0
                || runs.stream().anyMatch(run -> holds(run, fingerprint));
    }

    boolean hasRepeats() {
        Arrays.sort(latest, 0, latestCount);
        sorted = true;
        PriorityQueue<LongBuffer> heads = new PriorityQueue<>(Comparator.comparingLong(run -> run.get(run.position())));
        runs.forEach(run -> heads.add(run.duplicate()));
        if (latestCount > 0) {
            heads.add(LongBuffer.wrap(latest, 0, latestCount));
        }
        while (!heads.isEmpty()) {
            LongBuffer run = heads.remove();
            long least = run.get();
            if (run.hasRemaining()) {
                heads.add(run);
            }
            LongBuffer next = heads.peek();
            if (next != null && next.get(next.position()) == least) {
                return true;
            }
        }
        return false;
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

    private long fingerprint(byte[] key) {
        return ByteBuffer.wrap(digest.digest(key)).getLong();
    }

    private void spill() {
        Arrays.sort(latest);
        // The file is deleted on close and the memory mapping outlives it, so nothing is left on disk however the copy
        // ends.
        try (FileChannel file = FileChannel.open(
                Files.createTempFile(folder, "keys", ".tmp"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer chunk = ByteBuffer.allocate(8192 * Long.BYTES);
            for (int from = 0; from < RUN_KEYS; from += 8192) {
                chunk.clear().asLongBuffer().put(latest, from, 8192);
                while (chunk.hasRemaining()) {
                    file.write(chunk);
                }
            }
            runs.add(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()).asLongBuffer());
        } catch (IOException e) {
            throw new Problem(
                            Problem.Code.JOURNAL,
                            "A copy cannot note its keys in " + folder + ": " + e.getMessage() + ".",
                            "Free 8 bytes for each row of the table on that disk.")
                    .exception(e);
        }
        latestCount = 0;
    }
}
