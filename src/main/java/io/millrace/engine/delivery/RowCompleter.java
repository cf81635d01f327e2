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
 * Reads from the source the values that a change lacks.
 *
 * <p>The log leaves out a large value that did not change. That does no harm if the row's hash exists in Redis and
 * keeps the value, or in a stream entry, which names the missing fields. In every other case the values are read from
 * the source: the key moved, expired or was evicted, the column is never logged, a copy may leave the row out, or an expression or an output needs
 * the value. The values read may be newer than the change, but then a later change brings them too.
 *
 * <p>A bad row is read again in the same way, to see whether it has been corrected.
 */
final class RowCompleter {
    private final Source source;
    private final BatchSender sender;

    RowCompleter(Source source, BatchSender sender) {
        this.source = source;
        this.sender = sender;
    }

    /**
     * Completes the writes that need values from the source.
     *
     * @param onFailure called with the first write of each group whose rows could not be read
     * @return the position at which the batch must end because it has grown too large; null if the whole batch fits
     */
    @Nullable
    Position complete(List<PendingWrite> writes, BiConsumer<PendingWrite, Problem> onFailure) {
        List<PendingWrite> incomplete = findIncomplete(writes);
        long bytes = 0;
        while (!incomplete.isEmpty()) {
            PendingWrite first = incomplete.get(0);
            if (bytes > ChangeBatch.MAX_BYTES
                    && first.position().isAfter(writes.get(0).position())) {
                return first.position().justBefore();
            }
            List<PendingWrite> group = new ArrayList<>();
            incomplete.removeIf(write -> write.writer().equals(first.writer()) && group.add(write));
            try {
                List<Row> rows = fetch(group);
                for (int i = 0; i < rows.size(); i++) {
                    group.get(i).completeFrom(rows.get(i));
                    bytes += rows.get(i).byteSize();
                }
                incomplete.addAll(group.subList(rows.size(), group.size()));
                incomplete.sort(Comparator.comparing(PendingWrite::position));
            } catch (ProblemException failure) {
                onFailure.accept(first, failure.problem());
            }
        }
        return null;
    }

    private List<Row> fetch(List<PendingWrite> group) {
        RouteWriter writer = group.get(0).writer();
        return source.fetch(
                writer.schema(),
                writer.keyCells(),
                group.stream().map(write -> write.change().after()).toList(),
                group.get(group.size() - 1).change().transaction());
    }

    /** Returns the writes that need their row from the source, in the order of the log. */
    private List<PendingWrite> findIncomplete(List<PendingWrite> writes) {
        List<PendingWrite> incomplete = new ArrayList<>();
        List<PendingWrite> unchecked = new ArrayList<>();
        List<HashField> fieldsToCheck = new ArrayList<>();
        // For each hash that the batch has touched so far, this says whether the hash is certain to have all its
        // fields.
        Map<ByteBuffer, Boolean> whole = new HashMap<>();
        for (PendingWrite write : writes) {
            if (write.isDropped()) {
                continue;
            }
            RouteWriter writer = write.writer();
            Change change = write.change();
            RowShape.Field missing = write.firstUnchanged();
            boolean needsRow = !write.isShaped() || (missing != null && needsWholeRow(write));
            if (write.route().routePart().appends()
                    || writer.encoder().needsWholeRows()
                    || writer.shape().keys().isEmpty()) {
                if (needsRow && !writer.shape().keys().isEmpty()) {
                    incomplete.add(write);
                }
                continue;
            }
            Encoder encoder = writer.encoder();
            RowShape shape = writer.shape();
            if ((!change.after().isPresent() || writer.movesKey(change)) && !shape.hasBadKey(change.before())) {
                whole.put(ByteBuffer.wrap(encoder.key(change.before())), false);
            }
            if (shape.hasBadKey(change.after())) {
                incomplete.add(write);
            } else if (change.after().isPresent()) {
                byte[] key = encoder.key(change.after());
                Boolean isWhole = whole.get(ByteBuffer.wrap(key));
                if (missing == null && !needsRow) {
                    whole.put(ByteBuffer.wrap(key), true);
                } else if (needsRow || Boolean.FALSE.equals(isWhole)) {
                    whole.put(ByteBuffer.wrap(key), false);
                    incomplete.add(write);
                } else if (isWhole == null && missing != null) {
                    unchecked.add(write);
                    fieldsToCheck.add(new HashField(key, missing.name()));
                }
            }
        }
        BitSet existing = fieldsToCheck.isEmpty() ? new BitSet() : sender.existingFields(fieldsToCheck);
        for (int i = 0; i < unchecked.size(); i++) {
            PendingWrite write = unchecked.get(i);
            if (existing.get(i)) {
                write.noteHashExists();
            }
            if (!existing.get(i) || write.route().pass() != null) {
                incomplete.add(write);
            }
        }
        incomplete.sort(Comparator.comparing(PendingWrite::position));
        return incomplete;
    }

    private static boolean needsWholeRow(PendingWrite write) {
        RouteWriter writer = write.writer();
        return write.change().operation() == Operation.INSERT
                || writer.movesKey(write.change())
                || writer.hasUnloggedField()
                || writer.encoder().needsWholeRows();
    }
}
