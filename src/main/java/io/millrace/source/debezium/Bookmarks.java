package io.millrace.source.debezium;

import io.millrace.model.change.Position;
import io.millrace.source.SourceMemory;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** The bookmark that survives a crash, and the later ones that wait to be confirmed. */
final class Bookmarks {
    private static final int FORMAT = 1;

    private final SourceMemory memory;
    private final Deque<Bookmark> waiting = new ArrayDeque<>();
    private Bookmark saved;

    private record Stored(int format, String position, String token) {}

    private Bookmarks(SourceMemory memory, Bookmark saved) {
        this.memory = memory;
        this.saved = saved;
    }

    /** Takes up the stored bookmark, or starts a higher history at the log's end if that leads nowhere. */
    static Bookmarks open(SourceMemory memory, Dialect dialect, @Nullable Position after) {
        Optional<Bookmark> stored = memory.recall().flatMap(Bookmarks::parse);
        int storedHistory =
                stored.map(bookmark -> bookmark.position().history()).orElse(0);
        int readHistory = after == null ? 0 : after.history();
        Position read = readHistory == storedHistory ? after : null;
        if (stored.isPresent() && readHistory <= storedHistory && dialect.continues(stored.get(), read)) {
            return new Bookmarks(memory, stored.get());
        }
        Bookmarks fresh = new Bookmarks(memory, dialect.end(Math.max(storedHistory, readHistory) + 1));
        fresh.save(fresh.saved);
        return fresh;
    }

    Bookmark saved() {
        return saved;
    }

    void offer(Bookmark bookmark) {
        Bookmark last = waiting.isEmpty() ? saved : waiting.getLast();
        if (bookmark.position().isAfter(last.position())) {
            waiting.add(bookmark);
        }
    }

    void confirm(Position position) {
        Bookmark latest = null;
        while (!waiting.isEmpty() && !waiting.getFirst().position().isAfter(position)) {
            latest = waiting.removeFirst();
        }
        if (latest != null) {
            save(latest);
        }
    }

    private void save(Bookmark bookmark) {
        memory.remember(JsonMapper.shared()
                .writeValueAsString(new Stored(FORMAT, bookmark.position().toString(), bookmark.token())));
        saved = bookmark;
    }

    /** Empty for another format, which starts a new history and so is safe. */
    private static Optional<Bookmark> parse(String text) {
        if (JsonMapper.shared().readTree(text).path("format").asInt() != FORMAT) {
            return Optional.empty();
        }
        Stored stored = JsonMapper.shared().readValue(text, Stored.class);
        return Optional.of(new Bookmark(Position.parse(stored.position()), stored.token()));
    }
}
