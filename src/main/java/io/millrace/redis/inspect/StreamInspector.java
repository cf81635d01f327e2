package io.millrace.redis.inspect;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Inspector;
import io.millrace.redis.SparedKeys;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.layout.Encoders;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Compares rows with the fold of the stream as it was when this was opened. */
final class StreamInspector implements Inspector {
    private static final int PAGE_BYTES = 1 << 20;
    private static final int MAX_PAGE = 1000;

    private final Inspectors redis;
    private final Encoder encoder;
    private final EntryReader reader;
    private final MaterializedStream fold;
    private final List<String> varying;

    private StreamInspector(Inspectors redis, RowShape shape, MaterializedStream fold) {
        this.redis = redis;
        this.fold = fold;
        varying = ValueComparison.varying(shape).stream().map(FieldMaps::text).toList();
        encoder = Encoders.offline(redis.destination(), shape);
        reader = new EntryReader(redis.destination());
    }

    static StreamInspector open(Inspectors redis, RowShape shape, Path scratch) {
        if (shape.keys().isEmpty()) {
            throw incomparable("The table has no key to fold its stream by.");
        }
        MaterializedStream fold = new MaterializedStream(scratch);
        try {
            StreamInspector inspector = new StreamInspector(redis, shape, fold);
            inspector.foldStream();
            return inspector;
        } catch (RuntimeException e) {
            fold.close();
            throw e;
        }
    }

    private void foldStream() {
        String stream = redis.destination().streamKey();
        long left = redis.read(List.of(RedisCommand.of("XLEN", stream))).get(0).number();
        String from = "-";
        for (long page = 1; left > 0; ) {
            List<Reply> entries = redis.read(List.of(RedisCommand.of("XRANGE", stream, from, "+", "COUNT", "" + page)))
                    .get(0)
                    .items();
            long bytes = 1;
            for (Reply entry : entries) {
                Map<String, String> fields = FieldMaps.of(entry.items().get(1));
                reader.read(fields).ifPresent(fold::apply);
                bytes += fields.values().stream().mapToLong(String::length).sum();
                from = "(" + entry.items().get(0).text();
            }
            left = entries.isEmpty() ? 0 : left - entries.size();
            page = Math.max(1, Math.min(Math.min(MAX_PAGE, 4 * page), page * PAGE_BYTES / bytes));
        }
        // Afterwards, since trimming may have begun meanwhile.
        if (!from.equals("-") && wasTrimmed(stream)) {
            throw incomparable("The stream '" + stream + "' has been trimmed, so its fold is no longer the table.");
        }
    }

    private boolean wasTrimmed(String stream) {
        List<Reply> info = redis.read(List.of(RedisCommand.of("XINFO", "STREAM", stream)))
                .get(0)
                .items();
        Map<String, Long> numbers = new HashMap<>();
        for (int i = 0; i + 1 < info.size(); i += 2) {
            numbers.put(info.get(i).text(), info.get(i + 1).number());
        }
        return numbers.getOrDefault("entries-added", 0L) > numbers.getOrDefault("length", 0L);
    }

    @Override
    public Encoder encoder() {
        return encoder;
    }

    @Override
    public List<Difference> compare(List<Row> rows) {
        List<Difference> differences = new ArrayList<>();
        for (Row row : rows) {
            byte[] key = encoder.key(row);
            Optional<Map<String, String>> folded = fold.find(key);
            Map<String, String> expected = MaterializedStream.digests(expected(row));
            varying.forEach(expected::remove);
            folded.ifPresent(digests -> varying.forEach(digests::remove));
            if (!folded.equals(Optional.of(expected))) {
                differences.add(new Difference(row, key, folded.isEmpty() ? Kind.MISSING : Kind.STALE, null));
            }
        }
        return differences;
    }

    private Map<String, String> expected(Row row) {
        CommandBuffer commands = new CommandBuffer(2 * row.byteSize());
        encoder.copied(row, Position.START, 1, commands);
        List<byte[]> words = commands.decode().get(0);
        int id = 2;
        while (!FieldMaps.text(words.get(id)).equals("*")) {
            id++;
        }
        return reader.read(FieldMaps.of(words.subList(id + 1, words.size())))
                .orElseThrow()
                .columns();
    }

    @Override
    public SparedKeys findExtras(Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
        List<byte[]> extras = new ArrayList<>();
        fold.forEachKey(key -> {
            if (!keep.test(key) && extras.add(key) && extras.size() == MAX_PAGE) {
                found.accept(List.copyOf(extras));
                extras.clear();
            }
        });
        found.accept(extras);
        return SparedKeys.NONE;
    }

    private static RuntimeException incomparable(String message) {
        return new Problem(
                        Problem.Code.NOT_SUPPORTED,
                        message,
                        Fix.of("{} to give its readers a marker and a new copy.", action(Action.REDO)))
                .exception();
    }

    @Override
    public void close() {
        fold.close();
        redis.servers().close();
    }
}
