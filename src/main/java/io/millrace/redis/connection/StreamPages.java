package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.data.domain.Range;
import org.springframework.data.domain.Range.Bound;
import org.springframework.data.redis.connection.Limit;
import org.springframework.data.redis.connection.stream.MapRecord;

/**
 * Reads a stream's entries lazily, a page at a time. Pages start with one entry and grow as far as the entries' size
 * allows, since a single entry may take megabytes.
 *
 * @param reader runs the read of one page, and decides what an error means
 */
public record StreamPages(String stream, Function<Read<List<Entry>>, List<Entry>> reader) {
    private static final int PAGE_BYTES = 1 << 20;

    public Stream<Entry> oldestFirst() {
        return entries(1000, (last, count) -> page(Range.of(last, Bound.unbounded()), false, count));
    }

    /** @param after the id of an entry, at which the result ends without including it; empty for the whole stream */
    public Stream<Entry> newestFirst(String after) {
        Bound<String> oldest = after.isEmpty() ? Bound.unbounded() : Bound.exclusive(after);
        return entries(64, (last, count) -> page(Range.of(oldest, last), true, count));
    }

    private static Stream<Entry> entries(int largestPage, BiFunction<Bound<String>, Integer, Page> next) {
        return Stream.iterate(next.apply(Bound.unbounded(), 1), page -> !page.entries.isEmpty(), page -> {
                    if (page.entries.size() < page.wanted) {
                        return new Page(List.of(), 0);
                    }
                    long bytes =
                            1 + page.entries.stream().mapToLong(Entry::byteSize).sum();
                    long affordable = Math.max(1, (long) page.wanted * PAGE_BYTES / bytes);
                    return next.apply(
                            Bound.exclusive(page.entries.get(page.wanted - 1).id()),
                            (int) Math.min(Math.min(largestPage, 4L * page.wanted), affordable));
                })
                .flatMap(page -> page.entries.stream());
    }

    private Page page(Range<String> ids, boolean reverse, int count) {
        byte[] key = stream.getBytes(UTF_8);
        Limit limit = Limit.limit().count(count);
        Read<List<MapRecord<byte[], byte[], byte[]>>> read = Read.of(
                key,
                redis -> reverse
                        ? redis.<byte[], byte[]>opsForStream().reverseRange(key, ids, limit)
                        : redis.<byte[], byte[]>opsForStream().range(key, ids, limit));
        return new Page(
                reader.apply(read.map(records -> records.stream()
                        .map(record -> new Entry(record.getId().getValue(), record.getValue()))
                        .toList())),
                count);
    }

    /** @param fields in the order in which they were written */
    public record Entry(String id, Map<byte[], byte[]> fields) {
        public long byteSize() {
            return fields.entrySet().stream()
                    .mapToLong(field -> field.getKey().length + field.getValue().length)
                    .sum();
        }
    }

    private record Page(List<Entry> entries, int wanted) {}
}
