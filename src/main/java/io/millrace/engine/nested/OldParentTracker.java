package io.millrace.engine.nested;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Follows the rows of one embed through one batch of changes, to find their old parents, which the log does not name.
 *
 * <p>The notes follow the log, never the documents, which are built from later states. A batch may run in part, and is
 * then repeated. So the note that it writes keeps every parent that the row had on the way, and a second batch, which
 * runs only if the first succeeded, trims it to the last. A note that is missing, or was trimmed past the change at hand
 * (Redis evicted it, or only a part of Redis went back in time), leaves the old parent unknown. It does no I/O.
 */
final class OldParentTracker {
    private final TableName table;
    private final List<EmbeddedChange> changes;
    private final Map<ByteBuffer, ParentHistory> histories = new LinkedHashMap<>();

    OldParentTracker(TableName table, List<EmbeddedChange> changes) {
        this.table = table;
        this.changes = changes;
    }

    /** The keys whose notes {@link #follow} may ask for. */
    Stream<byte[]> keysToRead() {
        return changes.stream()
                .map(EmbeddedChange::oldKey)
                .filter(Row::isPresent)
                .map(CellSelector::id);
    }

    /**
     * Returns the links of all parents that are affected. Throws {@link DocumentsOutdatedException} if they are not known.
     *
     * @param notes gives the note of a key; empty if there is none
     */
    List<Row> follow(UnaryOperator<byte[]> notes) {
        for (EmbeddedChange change : changes) {
            Set<ByteBuffer> oldLinks = Set.of();
            if (change.oldKey().isPresent()) {
                ParentHistory history = histories.computeIfAbsent(
                        CellSelector.bytes(change.oldKey()),
                        key -> historyFromNote(notes.apply(CellSelector.id(change.oldKey())), change));
                oldLinks = history.last;
                history.moveTo(Set.of(), change);
            }
            if (change.newKey().isPresent()) {
                histories
                        .computeIfAbsent(
                                CellSelector.bytes(change.newKey()),
                                key -> new ParentHistory(
                                        new ParentNote(change.position().justBefore(), Set.of())))
                        .moveTo(newLinks(change.newLink(), oldLinks), change);
            }
        }
        return histories.values().stream()
                .flatMap(history -> history.all.stream())
                .map(OldParentTracker::row)
                .toList();
    }

    /** The notes to write with the documents. */
    void writeNotes(BiConsumer<byte[], byte[]> set) {
        histories.forEach((key, history) -> {
            if (!history.all.equals(history.found.links())) {
                set.accept(CellSelector.id(row(key)), new ParentNote(history.found.since(), history.all).toBytes());
            }
        });
    }

    /** What to write once all the documents are known to be in Redis. */
    void trim(BiConsumer<byte[], byte[]> set, Consumer<byte[]> remove) {
        histories.forEach((key, history) -> {
            if (history.last.isEmpty()) {
                remove.accept(CellSelector.id(row(key)));
            } else if (!history.last.equals(history.all)) {
                set.accept(CellSelector.id(row(key)), new ParentNote(history.at, history.last).toBytes());
            }
        });
    }

    private ParentHistory historyFromNote(byte[] bytes, EmbeddedChange change) {
        ParentNote note = ParentNote.parse(bytes);
        if (note == null || !change.position().isAfter(note.since())) {
            throw DocumentsOutdatedException.because(
                    "Redis no longer has the note on which document holds a changed row of " + table + ".");
        }
        return new ParentHistory(note);
    }

    /** The log leaves out a long value that did not change, also in a link. */
    private static Set<ByteBuffer> newLinks(Row link, Set<ByteBuffer> oldLinks) {
        return link.hasUnchanged()
                ? oldLinks.stream()
                        .map(old -> CellSelector.bytes(link.filledFrom(row(old))))
                        .collect(Collectors.toSet())
                : Set.of(CellSelector.bytes(link));
    }

    private static Row row(ByteBuffer bytes) {
        return Row.readFrom(bytes.duplicate());
    }

    /** The parents of the row with one key. */
    private static final class ParentHistory {
        private final ParentNote found;
        private final Set<ByteBuffer> all;

        /** Empty while no row has the key. */
        private Set<ByteBuffer> last;

        private Position at;

        ParentHistory(ParentNote found) {
            this.found = found;
            all = new LinkedHashSet<>(found.links());
            last = found.links();
            at = found.since();
        }

        void moveTo(Set<ByteBuffer> links, EmbeddedChange change) {
            all.addAll(links);
            last = links;
            at = change.position();
        }
    }
}
