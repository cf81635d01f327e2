package io.millrace.journal;

import io.millrace.model.change.Position;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableMap;

/** Flushes a journal to disk in the background, and tracks which position has been on disk for the settle time. */
final class JournalFlusher {
    private final Path folder;
    private final Duration settleTime;
    private final Deque<Flush> flushes = new ArrayDeque<>();
    private Position flushed = Position.START;
    private long lastFlushedSegment;
    private volatile Position settled = Position.START;

    JournalFlusher(Path folder, Duration settleTime) {
        this.folder = folder;
        this.settleTime = settleTime;
    }

    Position settled() {
        return settled;
    }

    /** @param head the journal's head, read before this call so that the segments hold everything up to it */
    synchronized void flush(Position head, NavigableMap<Long, Segment> segments) throws IOException {
        if (head.isAfter(flushed)) {
            for (Segment segment : segments.tailMap(lastFlushedSegment, true).values()) {
                force(segment.file());
                if (segment.number() != lastFlushedSegment) {
                    force(folder);
                    lastFlushedSegment = segment.number();
                }
            }
            flushed = head;
            flushes.add(new Flush(head, System.nanoTime()));
        }
        while (!flushes.isEmpty() && System.nanoTime() - flushes.getFirst().atNanos() >= settleTime.toNanos()) {
            settled = flushes.removeFirst().head();
        }
    }

    private static void force(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
            channel.force(true);
        } catch (NoSuchFileException removedMeanwhile) {
            // The segment was deleted meanwhile, so its readers meet a gap whether or not it was flushed.
        }
    }

    private record Flush(Position head, long atNanos) {}
}
