package io.millrace.journal;

import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One file of a journal. It only ever grows, by whole frames.
 *
 * <pre>"MLRJ"  version:4  ~version:4  after:20  frames</pre>
 */
final class Segment {
    static final int HEADER_BYTES = 3 * Integer.BYTES + Position.BYTES;
    static final String NAME_PATTERN = "[0-9]{19}\\.log";

    private static final int MAGIC = 0x4d4c524a;
    private static final int FORMAT_VERSION = 1;

    private final Path file;
    private final long number;
    private final Position after;
    private volatile long size;
    private volatile long writtenAtMillis;

    private Segment(Path file, long number, Position after, long size, long writtenAtMillis) {
        this.file = file;
        this.number = number;
        this.after = after;
        this.size = size;
        this.writtenAtMillis = writtenAtMillis;
    }

    static Segment create(Path folder, long number, Position after) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).putInt(MAGIC);
        after.writeTo(header.putInt(FORMAT_VERSION).putInt(~FORMAT_VERSION));
        Path file = Files.write(folder.resolve("%019d.log".formatted(number)), header.array());
        return new Segment(file, number, after, HEADER_BYTES, System.currentTimeMillis());
    }

    /** Loads a segment's header. Returns nothing if the header is incomplete or damaged. */
    static Optional<Segment> load(Path file) throws IOException {
        ByteBuffer header;
        try (InputStream in = Files.newInputStream(file)) {
            header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES));
        }
        if (header.remaining() < HEADER_BYTES || header.getInt() != MAGIC) {
            return Optional.empty();
        }
        int version = header.getInt();
        // The version is stored twice, so that a flipped bit is not mistaken for a later release's format.
        if (header.getInt() != ~version) {
            return Optional.empty();
        }
        if (version != FORMAT_VERSION) {
            throw new Problem(
                            Problem.Code.JOURNAL,
                            "The journal file " + file + " has format " + version + ", from a later Millrace.",
                            "Run that release again, or delete the journal folder to start without it.")
                    .exception();
        }
        long number = Long.parseLong(file.getFileName().toString().replace(".log", ""));
        long writtenAt = Files.getLastModifiedTime(file).toMillis();
        return Optional.of(new Segment(file, number, Position.readFrom(header), Files.size(file), writtenAt));
    }

    Path file() {
        return file;
    }

    long number() {
        return number;
    }

    /** Returns the position before the segment's first frame. */
    Position after() {
        return after;
    }

    /** Returns the number of bytes that readers may read. */
    long size() {
        return size;
    }

    long writtenAtMillis() {
        return writtenAtMillis;
    }

    void endAt(long newSize) {
        writtenAtMillis = System.currentTimeMillis();
        size = newSize;
    }
}
