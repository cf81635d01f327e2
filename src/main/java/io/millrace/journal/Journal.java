package io.millrace.journal;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pipeline's changes, in commit order. One thread appends and any number read. An append is readable at once, from
 * the page cache, and survives the death of the process; {@link #settled()} says what survives that of the machine.
 */
public final class Journal implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Journal.class);

    private final Path folder;
    private final Journals journals;
    private final NavigableMap<Long, Segment> segments = new ConcurrentSkipListMap<>();
    private final Set<JournalReader> liveReaders = ConcurrentHashMap.newKeySet();
    private final JournalFlusher flusher;
    private volatile @Nullable Position head;
    private volatile Duration retention = Duration.ofDays(36_500);
    private @Nullable SegmentOutput output;

    Journal(Path folder, Journals journals, Duration settleTime) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.journals = journals;
        flusher = new JournalFlusher(folder, settleTime);
        JournalRecovery recovery = JournalRecovery.of(folder);
        recovery.segments().forEach(segment -> segments.put(segment.number(), segment));
        head = recovery.head();
    }

    /** The position up to which it has been written; null if it is empty. */
    public @Nullable Position head() {
        return head;
    }

    /** The position up to which it has been safe on disk for a while. */
    public Position settled() {
        return flusher.settled();
    }

    /**
     * Adds every wanted change in {@code (after, through]}. An {@code after} beyond the head leaves a gap, which readers
     * report. After a failure the journal is as it was.
     */
    public void append(Position after, List<Change> changes, Position through) {
        if (write(after, changes, through)) {
            journals.makeRoom();
        }
    }

    /** Reads what follows that position. */
    public JournalReader read(Position after) {
        return new JournalReader(this, after);
    }

    /** A reader that is never overtaken for lack of room: {@link #isCrowded()} holds up the writer instead. */
    public JournalReader readLive(Position after) {
        JournalReader reader = read(after);
        liveReaders.add(reader);
        return reader;
    }

    /** Whether the disk budget is spent on what live readers have yet to read. */
    public boolean isCrowded() {
        return journals.isFull() && segments.size() > 1 && oldestRemovable().isEmpty();
    }

    public void keepFor(Duration newRetention) {
        retention = newRetention;
    }

    public long bytes() {
        return segments.values().stream().mapToLong(Segment::size).sum();
    }

    /** Returns whether it began a segment. */
    private synchronized boolean write(Position after, List<Change> changes, Position through) {
        SegmentOutput out = output;
        boolean begins = out == null || out.isFull(journals.segmentBytes());
        try {
            if (out == null || begins) {
                out = beginSegment(after);
            }
            out.write(after, changes, through);
        } catch (IOException e) {
            endSegment();
            throw failure(folder, e);
        }
        head = through;
        return begins;
    }

    private SegmentOutput beginSegment(Position after) throws IOException {
        endSegment();
        Map.Entry<Long, Segment> last = segments.lastEntry();
        // A segment that never got a frame is made again, so that a full disk does not fill up with headers.
        long number = last == null ? 1 : last.getKey() + (last.getValue().size() > Segment.HEADER_BYTES ? 1 : 0);
        Segment segment = Segment.create(Files.createDirectories(folder), number, after);
        segments.put(number, segment);
        SegmentOutput out = new SegmentOutput(segment);
        output = out;
        return out;
    }

    private void endSegment() {
        try (SegmentOutput ended = output) {
            output = null;
        } catch (IOException e) {
            log.warn("Could not close a segment of {}: {}", folder, e.toString());
        }
    }

    /** Gives readers a way past damage in the segment that is being written. */
    synchronized void skipDamaged(Segment damaged) {
        Position at = head;
        if (at != null && segmentAfter(damaged) == null) {
            endSegment();
            write(at, List.of(), at);
        }
    }

    /** The last segment that starts at or before the position, else the oldest. */
    @Nullable
    Segment segmentFor(Position position) {
        Segment found = null;
        for (Segment segment : segments.descendingMap().values()) {
            if (segment.size() > Segment.HEADER_BYTES) {
                found = segment;
                if (!segment.after().isAfter(position)) {
                    break;
                }
            }
        }
        return found;
    }

    @Nullable
    Segment segmentAfter(Segment segment) {
        Map.Entry<Long, Segment> next = segments.higherEntry(segment.number());
        return next == null || next.getValue().size() == Segment.HEADER_BYTES ? null : next.getValue();
    }

    /** Whether segments before this one have been removed to make room or for their age. */
    boolean followsRemoved(Segment segment) {
        return segment.number() > 1 && segments.lowerKey(segment.number()) == null;
    }

    void release(JournalReader reader) {
        liveReaders.remove(reader);
    }

    /** The oldest segment, unless it is the last or a live reader needs it. */
    Optional<Segment> oldestRemovable() {
        return Optional.ofNullable(segments.firstEntry())
                .map(Map.Entry::getValue)
                .filter(oldest -> {
                    Segment next = segmentAfter(oldest);
                    return next != null && liveReaders.stream().noneMatch(reader -> reader.needs(oldest, next));
                });
    }

    void remove(Segment segment) throws IOException {
        Files.deleteIfExists(segment.file());
        segments.remove(segment.number());
    }

    /** Removes what has outlived the retention, and flushes the rest to disk. */
    void maintain() throws IOException {
        long expiry = System.currentTimeMillis() - retention.toMillis();
        for (Optional<Segment> oldest = oldestRemovable();
                oldest.isPresent() && oldest.get().writtenAtMillis() < expiry;
                oldest = oldestRemovable()) {
            remove(oldest.get());
        }
        Position written = head;
        if (written != null) {
            flusher.flush(written, segments);
        }
    }

    static ProblemException failure(Path folder, IOException cause) {
        return new Problem(
                        Problem.Code.JOURNAL,
                        "The journal in " + folder + " cannot be written: " + cause.getMessage() + ".",
                        "Free space on that disk or mend its permissions. The source keeps the changes until then.")
                .exception(cause);
    }

    @Override
    public synchronized void close() {
        endSegment();
        journals.release(this);
    }
}
