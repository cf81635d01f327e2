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
 * Follows the rows of one embed through one batch of changes to find their old parents, which the log does not name. It
 * keeps each row's parents in a {@link ParentNote}, and does no I/O itself.
 *
 * <p>The notes follow the log, and never the documents, which are built from later states of the source. A batch may
 * run only in part, and is then repeated. So the note that the batch writes keeps every parent that the row had during
 * the batch. A second batch, which runs only if the first succeeded, trims the note to the last parent.
 *
 * <p>The old parent is unknown if the note is missing, or was trimmed past the current change. That happens when Redis
 * evicts the note, or when only a part of Redis is restored to an earlier state.
 */
final class OldParentTracker {
    private final TableName table;
    private final List<EmbeddedChange> changes;
    private final Map<ByteBuffer, ParentHistory> histories = new LinkedHashMap<>();

    OldParentTracker(TableName table, List<EmbeddedChange> changes) {
        this.table = table;
        this.changes = changes;
    }

    /** Returns the keys whose notes {@link #follow} may ask for. */
    Stream<byte[]> keysToRead() {
        return changes.stream()
                .map(EmbeddedChange::oldKey)
                .filter(Row::isPresent)
                .map(CellSelector::id);
    }

    /**
     * Returns the links of all affected parents. Throws {@link DocumentsOutdatedException} if they are not known.
     *
     * @param notes returns the note of a key, or an empty array if there is none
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

    /** Writes the notes that go in the same batch as the documents. */
    void writeNotes(BiConsumer<byte[], byte[]> set) {
        histories.forEach((key, history) -> {
            if (!history.all.equals(history.found.links())) {
                set.accept(CellSelector.id(row(key)), new ParentNote(history.found.since(), history.all).toBytes());
            }
        });
    }

    /** Trims each note to the row's last parent. This must run only once all the documents are known to be in Redis. */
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

    /**
     * Fills in the new link from the old ones, because the log leaves out a long value that did not change, even in a
     * link.
     */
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

    /** The parents that the row with one key has had during the batch. */
    private static final class ParentHistory {
        private final ParentNote found;
        private final Set<ByteBuffer> all;

        /** The links of the row's latest parents; empty while no row has the key. */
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
