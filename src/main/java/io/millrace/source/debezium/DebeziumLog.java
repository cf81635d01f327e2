package io.millrace.source.debezium;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.source.ChangeLog;
import io.millrace.source.SourceMemory;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Iterator;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * The engine always starts at the last confirmed bookmark, which is in the store, and what it repeats from there is
 * dropped by position. So it keeps no file, and nothing depends on when it would flush its offsets.
 */
public final class DebeziumLog implements ChangeLog {
    private static final long WAIT_MILLIS = 250;

    private final Dialect dialect;
    private final Bookmarks bookmarks;
    private final Position start;
    private final Queue<Change> decoded = new ArrayDeque<>();
    private Iterator<SourceRecord> records = Collections.emptyIterator();
    private Position position;
    private volatile Dialect.Decoder decoder;
    private volatile Engine engine;
    private boolean closed;

    /** @param after as in {@link io.millrace.source.Source#openLog} */
    public DebeziumLog(Dialect dialect, SourceMemory memory, @Nullable Position after) {
        this.dialect = dialect;
        bookmarks = Bookmarks.open(memory, dialect, after);
        Bookmark from = bookmarks.saved();
        start = after == null ? from.position() : Position.later(after, from.position());
        position = start;
        decoder = dialect.decoder(from);
        engine = new Engine(dialect.properties(), dialect.offset(from));
    }

    @Override
    public Position start() {
        return start;
    }

    @Override
    public @Nullable Change next(Interest interest, boolean wait) {
        if (decoder.isSpent()) {
            startAnotherRun();
        }
        if (decoded.isEmpty() && !records.hasNext()) {
            records = poll(wait);
        }
        while (decoded.isEmpty() && records.hasNext() && !decoder.isSpent()) {
            decoder.decode(records.next(), interest, this::keepIfNew);
        }
        Change change = decoded.poll();
        position = change == null || decoded.isEmpty() ? Position.later(start, decoder.position()) : change.position();
        return change;
    }

    @Override
    public Position position() {
        return position;
    }

    @Override
    public long levelAtMillis() {
        return decoded.isEmpty() ? decoder.levelAtMillis() : 0;
    }

    @Override
    public void confirm(Position confirmed) {
        bookmarks.offer(decoder.bookmark());
        bookmarks.confirm(confirmed);
    }

    @Override
    public synchronized void close() {
        closed = true;
        engine.close();
        decoder.close();
    }

    private synchronized void startAnotherRun() {
        records = Collections.emptyIterator();
        if (!closed) {
            Bookmark from = decoder.bookmark();
            engine.close();
            decoder.close();
            decoder = dialect.decoder(from);
            engine = new Engine(dialect.properties(), dialect.offset(from));
        }
    }

    private void keepIfNew(Change change) {
        if (change.position().isAfter(start)) {
            decoded.add(change);
        }
    }

    private Iterator<SourceRecord> poll(boolean wait) {
        try {
            return engine.poll(wait ? WAIT_MILLIS : 0).iterator();
        } catch (ExecutionException failure) {
            // Without its cause, whose words are not for users.
            throw dialect.describe(Objects.requireNonNull(failure.getCause())).exception();
        }
    }
}
