package io.millrace.redis.inspect;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.StoredValue;
import io.millrace.model.status.StoredValue.Verdict;
import io.millrace.model.status.StreamEntry;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.layout.Encoders;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** Reads a stream from its newest entry backwards. */
public record StreamTail(Inspectors redis) {
    private static final int PAGE_BYTES = 1 << 20;
    private static final int LARGEST_PAGE = 64;
    private static final int MOST_SEARCHED = 5000;
    private static final int MOST_BYTES_SEARCHED = 16 << 20;

    /** @param after an entry's id; empty for no bound */
    public List<StreamEntry> newest(String after, int limit) {
        List<StreamEntry> entries = new ArrayList<>();
        walk(after.isEmpty() ? "-" : "(" + after, limit, PAGE_BYTES, (id, fields) -> entries.add(shown(id, fields)));
        return entries;
    }

    StoredValue newestOf(RowShape shape, Row row) {
        String stream = redis.destination().streamKey();
        String key = FieldMaps.text(Encoders.offline(redis.destination(), shape).key(row));
        EntryReader reader = new EntryReader(redis.destination());
        List<StreamEntry> found = new ArrayList<>();
        walk("-", MOST_SEARCHED, MOST_BYTES_SEARCHED, (id, fields) -> {
            if (reader.read(fields).filter(said -> said.key().equals(key)).isPresent()) {
                found.add(shown(id, fields));
            }
            return found.isEmpty();
        });
        if (found.isEmpty()) {
            return new StoredValue(stream, "stream", Verdict.NO_RECENT_ENTRY, List.of());
        }
        List<StoredValue.Value> values = found.get(0).fields().entrySet().stream()
                .map(field -> new StoredValue.Value(field.getKey(), null, field.getValue(), false))
                .toList();
        return new StoredValue(stream + " " + found.get(0).id(), "stream", Verdict.NEWEST_ENTRY, values);
    }

    /** Pages start small and grow as far as the entries' size allows, since one entry may take megabytes. */
    private void walk(String oldest, int mostEntries, long mostBytes, BiPredicate<String, Map<String, String>> goOn) {
        String from = "+";
        long bytes = 1;
        int seen = 0;
        for (long page = 1; seen < mostEntries && bytes < mostBytes; ) {
            List<Reply> entries = page(from, oldest, page);
            for (Reply entry : entries) {
                String id = entry.items().get(0).text();
                Map<String, String> fields = FieldMaps.of(entry.items().get(1));
                if (bytes >= mostBytes || !goOn.test(id, fields)) {
                    return;
                }
                bytes += fields.entrySet().stream()
                        .mapToLong(field ->
                                field.getKey().length() + field.getValue().length())
                        .sum();
                from = "(" + id;
            }
            if (entries.size() < page) {
                return;
            }
            seen += entries.size();
            long affordable = Math.max(1, (long) seen * PAGE_BYTES / bytes);
            page = Math.min(Math.min(mostEntries - seen, LARGEST_PAGE), Math.min(4 * page, affordable));
        }
    }

    private List<Reply> page(String from, String oldest, long count) {
        String stream = redis.destination().streamKey();
        Reply reply = redis.read(List.of(RedisCommand.of("XREVRANGE", stream, from, oldest, "COUNT", "" + count)))
                .get(0);
        if (reply instanceof Reply.Failure) {
            throw Refusal.conflict(
                    "The key " + Refusal.quote(stream) + " is not a stream.",
                    "Remove that key, or give the entity another stream key.");
        }
        return reply.items();
    }

    private static StreamEntry shown(String id, Map<String, String> fields) {
        Map<String, String> shown = new LinkedHashMap<>();
        fields.forEach((name, value) -> shown.put(FieldMaps.shown(name), FieldMaps.shown(value)));
        return new StreamEntry(id, shown);
    }
}
