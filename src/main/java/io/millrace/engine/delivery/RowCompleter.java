package io.millrace.engine.delivery;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Encoder;
import io.millrace.redis.TargetSession.HashField;
import io.millrace.source.Source;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sees to rows that came without some values. The log leaves out a large value that did not change; that is enough where
 * the hash is there to take the rest, and for a stream entry, which names what is missing. Anywhere else (the key moved,
 * expired or was evicted, the column is never logged, or an expression or an output needs the value) the values are read from the source. They may be newer than the
 * change, but then a later change brings them too. A bad row is read again in the same way, to see whether it still is one.
 */
final class RowCompleter {
    private final Source source;
    private final BatchSender sender;

    RowCompleter(Source source, BatchSender sender) {
        this.source = source;
        this.sender = sender;
    }

    /**
     * @param onFailure told of the first of any rows that could not be read
     * @return where the batch must end because it has grown too large; null if it need not
     */
    @Nullable
    Position complete(List<PendingWrite> writes, BiConsumer<PendingWrite, Problem> onFailure) {
        List<PendingWrite> wanting = findWanting(writes);
        long bytes = 0;
        while (!wanting.isEmpty()) {
            PendingWrite first = wanting.get(0);
            if (bytes > ChangeBatch.MAX_BYTES
                    && first.position().isAfter(writes.get(0).position())) {
                return first.position().justBefore();
            }
            List<PendingWrite> group = new ArrayList<>();
            wanting.removeIf(write -> write.binding().equals(first.binding()) && group.add(write));
            try {
                List<Row> rows = fetch(group);
                for (int i = 0; i < rows.size(); i++) {
                    group.get(i).completeFrom(rows.get(i));
                    bytes += rows.get(i).byteSize();
                }
                wanting.addAll(group.subList(rows.size(), group.size()));
                wanting.sort(Comparator.comparing(PendingWrite::position));
            } catch (ProblemException failure) {
                onFailure.accept(first, failure.problem());
            }
        }
        return null;
    }

    private List<Row> fetch(List<PendingWrite> group) {
        RouteWriter binding = group.get(0).binding();
        return source.fetch(
                binding.schema(),
                binding.keyCells(),
                group.stream().map(write -> write.change().after()).toList(),
                group.get(group.size() - 1).change().transaction());
    }

    /** In order. */
    private List<PendingWrite> findWanting(List<PendingWrite> writes) {
        List<PendingWrite> wanting = new ArrayList<>();
        List<PendingWrite> doubtful = new ArrayList<>();
        List<HashField> questions = new ArrayList<>();
        // For each hash that the batch has touched so far: whether it is certain to be whole.
        Map<ByteBuffer, Boolean> whole = new HashMap<>();
        for (PendingWrite write : writes) {
            if (write.isDropped()) {
                continue;
            }
            RouteWriter binding = write.binding();
            Change change = write.change();
            RowShape.Field missing = write.firstUnchanged();
            boolean needsRow = !write.isShaped() || (missing != null && needsWholeRow(write));
            if (write.route().routePart().appends()
                    || binding.encoder().needsWholeRows()
                    || binding.shape().keys().isEmpty()) {
                if (needsRow && !binding.shape().keys().isEmpty()) {
                    wanting.add(write);
                }
                continue;
            }
            Encoder encoder = binding.encoder();
            RowShape shape = binding.shape();
            if ((!change.after().isPresent() || binding.movesKey(change)) && !shape.hasBadKey(change.before())) {
                whole.put(ByteBuffer.wrap(encoder.key(change.before())), false);
            }
            if (shape.hasBadKey(change.after())) {
                wanting.add(write);
            } else if (change.after().isPresent()) {
                byte[] key = encoder.key(change.after());
                Boolean isWhole = whole.get(ByteBuffer.wrap(key));
                if (missing == null && !needsRow) {
                    whole.put(ByteBuffer.wrap(key), true);
                } else if (needsRow || Boolean.FALSE.equals(isWhole)) {
                    whole.put(ByteBuffer.wrap(key), false);
                    wanting.add(write);
                } else if (isWhole == null && missing != null) {
                    doubtful.add(write);
                    questions.add(new HashField(key, missing.name()));
                }
            }
        }
        BitSet held = questions.isEmpty() ? new BitSet() : sender.holds(questions);
        for (int i = held.nextClearBit(0); i < doubtful.size(); i = held.nextClearBit(i + 1)) {
            wanting.add(doubtful.get(i));
        }
        wanting.sort(Comparator.comparing(PendingWrite::position));
        return wanting;
    }

    private static boolean needsWholeRow(PendingWrite write) {
        RouteWriter binding = write.binding();
        return write.change().operation() == Operation.INSERT
                || binding.movesKey(write.change())
                || binding.hasUnloggedField()
                || binding.encoder().needsWholeRows();
    }
}
