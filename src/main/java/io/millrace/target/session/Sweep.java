package io.millrace.target.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.Column;
import io.millrace.change.Problem;
import io.millrace.change.RowShape;
import io.millrace.pipeline.Setting.BinaryEncoding;
import io.millrace.target.Footprint;
import io.millrace.target.access.AccessLine;
import io.millrace.target.connection.Command;
import io.millrace.target.connection.Reply;
import io.millrace.target.connection.Servers;
import io.millrace.target.connection.SlotMap;
import io.millrace.target.format.KeyPattern;
import io.millrace.target.format.KeyWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.springframework.data.redis.connection.DataType;
import org.springframework.data.redis.core.ScanOptions;

/** Finds the hashes that an entity could have written: by their name, and by the key columns that they hold. */
public final class Sweep {
    private static final int BATCH = 1000;

    private final Servers servers;
    private final KeyPattern pattern;
    private final KeyWriter keys;
    private final List<String> storedKeys;
    private final AccessLine line;
    private final Consumer<List<byte[]>> found;
    private List<byte[]> candidates = new ArrayList<>();

    public Sweep(Servers servers, Footprint footprint, String username, Consumer<List<byte[]>> found) {
        BinaryEncoding binary = BinaryEncoding.valueOf(footprint.binaryEncoding());
        List<String> names = footprint.keys().stream().map(Column::name).toList();
        this.servers = servers;
        this.pattern = KeyPattern.of(footprint.naming(), footprint.keys(), binary);
        this.keys = new KeyWriter(
                footprint.naming(),
                footprint.keys().stream()
                        .map(column -> new RowShape.Field(column.name(), column, 0))
                        .toList(),
                binary);
        this.storedKeys = footprint.fields().containsAll(names) ? names : List.of();
        this.line = AccessLine.of(username, pattern);
        this.found = found;
    }

    public void run(Predicate<byte[]> keep) {
        permitted("SCAN", servers.first().call("SCAN", "never"));
        Predicate<byte[]> fits = pattern.matcher();
        ScanOptions options = ScanOptions.scanOptions()
                .match(pattern.glob().getBytes(UTF_8))
                .type(DataType.HASH)
                .count(BATCH)
                .build();
        servers.refresh();
        SlotMap before = servers.isCluster() ? servers.slots().copy() : null;
        servers.scan(options, key -> {
            if (fits.test(key) && !keep.test(key) && candidates.add(key) && candidates.size() == BATCH) {
                handOver();
            }
        });
        handOver();
        servers.refresh();
        // A key that went from a node not yet scanned to one that was, has been missed.
        if (before != null && !before.sameAs(servers.slots())) {
            throw new Problem(
                            Problem.Code.TARGET_ERROR,
                            "Slots of the cluster moved during a sweep, which may have missed keys.",
                            "Millrace sweeps again by itself.")
                    .exception();
        }
    }

    private void handOver() {
        List<byte[]> ours = storedKeys.isEmpty() ? candidates : namedByTheirFields();
        candidates = new ArrayList<>();
        if (!ours.isEmpty()) {
            found.accept(ours);
        }
    }

    private List<byte[]> namedByTheirFields() {
        List<Reply> replies = servers.ask(candidates.stream()
                .map(key -> Command.onKey("HMGET", key).with(storedKeys))
                .toList());
        List<byte[]> ours = new ArrayList<>();
        for (int i = 0; i < replies.size(); i++) {
            Reply reply = permitted("HMGET", replies.get(i));
            if (reply.failedWith("WRONGTYPE")) {
                continue;
            }
            List<byte[]> values = servers.first().expect(reply).items().stream()
                    .filter(Reply.Text.class::isInstance)
                    .map(value -> ((Reply.Text) value).bytes())
                    .toList();
            if (values.size() == storedKeys.size()
                    && Arrays.equals(keys.ofStored(values).toByteArray(), candidates.get(i))) {
                ours.add(candidates.get(i));
            }
        }
        return ours;
    }

    private Reply permitted(String command, Reply reply) {
        if (reply.isDenied()) {
            throw new Problem(
                            Problem.Code.PERMISSION,
                            "The keys '" + pattern.glob() + "' need a sweep, and the account may not run " + command
                                    + ".",
                            line.advice())
                    .exception();
        }
        return reply;
    }
}
