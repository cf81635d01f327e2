package io.millrace.redis.inspect;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.StoredValue;
import io.millrace.model.status.StoredValue.Verdict;
import io.millrace.model.status.StreamEntry;
import io.millrace.redis.connection.Read;
import io.millrace.redis.connection.StreamPages;
import io.millrace.redis.format.PrintableBytes;
import io.millrace.redis.layout.Encoders;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Reads a stream from its newest entry backwards. */
public record StreamTail(TargetReader redis) {
    private static final int MOST_BYTES_SHOWN = 1 << 20;
    private static final int MOST_SEARCHED = 5000;
    private static final int MOST_BYTES_SEARCHED = 16 << 20;

    /** @param after the id after which the entries were added; empty for no bound */
    public List<StreamEntry> newest(String after, int limit) {
        return newest(after, limit, MOST_BYTES_SHOWN).map(StreamTail::shown).toList();
    }

    StoredValue newestOf(RowShape shape, Row row) {
        String stream = redis.destination().streamKey();
        String key = FieldMaps.text(Encoders.offline(redis.destination(), shape).key(row));
        EntryReader reader = new EntryReader(redis.destination());
        return newest("", MOST_SEARCHED, MOST_BYTES_SEARCHED)
                .filter(entry -> reader.read(FieldMaps.of(entry.fields()))
                        .filter(parsed -> parsed.key().equals(key))
                        .isPresent())
                .findFirst()
                .map(StreamTail::shown)
                .map(entry -> new StoredValue(
                        stream + " " + entry.id(),
                        "stream",
                        Verdict.NEWEST_ENTRY,
                        entry.fields().entrySet().stream()
                                .map(field -> new StoredValue.Value(field.getKey(), null, field.getValue(), false))
                                .toList()))
                .orElse(new StoredValue(stream, "stream", Verdict.NO_RECENT_ENTRY, List.of()));
    }

    private Stream<StreamPages.Entry> newest(String after, int mostEntries, long mostBytes) {
        String stream = redis.destination().streamKey();
        AtomicLong bytes = new AtomicLong();
        return new StreamPages(stream, page -> {
                    Read.Result<List<StreamPages.Entry>> result = redis.read(page);
                    if (result.status().isWrongType()) {
                        throw Refusal.conflict(
                                "The key " + Refusal.quote(stream) + " is not a stream.",
                                "Remove that key, or give the entity another stream key.");
                    }
                    return result.value().orElse(List.of());
                })
                .newestFirst(after)
                .limit(mostEntries)
                .takeWhile(entry -> bytes.getAndAdd(entry.byteSize()) < mostBytes);
    }

    private static StreamEntry shown(StreamPages.Entry entry) {
        Map<String, String> shown = new LinkedHashMap<>();
        entry.fields().forEach((name, value) -> shown.put(PrintableBytes.text(name), PrintableBytes.text(value)));
        return new StreamEntry(entry.id(), shown);
    }
}
