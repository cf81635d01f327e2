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
    private final List<EmbeddedChange> moves;
    private final Map<ByteBuffer, Trail> trails = new LinkedHashMap<>();

    OldParentTracker(TableName table, List<EmbeddedChange> moves) {
        this.table = table;
        this.moves = moves;
    }

    /** The keys whose notes {@link #follow} may ask for. */
    Stream<byte[]> wanted() {
        return moves.stream().map(EmbeddedChange::oldKey).filter(Row::isPresent).map(CellSelector::id);
    }

    /**
     * Returns the links of all parents that are affected. Throws {@link DocumentsOutdatedException} if they are not known.
     *
     * @param notes gives the note of a key; empty if there is none
     */
    List<Row> follow(UnaryOperator<byte[]> notes) {
        for (EmbeddedChange move : moves) {
            Set<ByteBuffer> oldLinks = Set.of();
            if (move.oldKey().isPresent()) {
                Trail trail = trails.computeIfAbsent(
                        CellSelector.bytes(move.oldKey()),
                        key -> recall(notes.apply(CellSelector.id(move.oldKey())), move));
                oldLinks = trail.last;
                trail.arrive(Set.of(), move);
            }
            if (move.newKey().isPresent()) {
                trails.computeIfAbsent(
                                CellSelector.bytes(move.newKey()),
                                key -> new Trail(new ParentNote(move.position().justBefore(), Set.of())))
                        .arrive(newLinks(move.newLink(), oldLinks), move);
            }
        }
        return trails.values().stream()
                .flatMap(trail -> trail.all.stream())
                .map(OldParentTracker::row)
                .toList();
    }

    /** The notes to write with the documents. */
    void note(BiConsumer<byte[], byte[]> set) {
        trails.forEach((key, trail) -> {
            if (!trail.all.equals(trail.found.links())) {
                set.accept(CellSelector.id(row(key)), new ParentNote(trail.found.since(), trail.all).toBytes());
            }
        });
    }

    /** What to write once all the documents are known to be in Redis. */
    void trim(BiConsumer<byte[], byte[]> set, Consumer<byte[]> remove) {
        trails.forEach((key, trail) -> {
            if (trail.last.isEmpty()) {
                remove.accept(CellSelector.id(row(key)));
            } else if (!trail.last.equals(trail.all)) {
                set.accept(CellSelector.id(row(key)), new ParentNote(trail.at, trail.last).toBytes());
            }
        });
    }

    private Trail recall(byte[] bytes, EmbeddedChange move) {
        ParentNote note = ParentNote.parse(bytes);
        if (note == null || !move.position().isAfter(note.since())) {
            throw DocumentsOutdatedException.because(
                    "Redis no longer has the note on which document holds a changed row of " + table + ".");
        }
        return new Trail(note);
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
    private static final class Trail {
        private final ParentNote found;
        private final Set<ByteBuffer> all;

        /** Empty while no row has the key. */
        private Set<ByteBuffer> last;

        private Position at;

        Trail(ParentNote found) {
            this.found = found;
            all = new LinkedHashSet<>(found.links());
            last = found.links();
            at = found.since();
        }

        void arrive(Set<ByteBuffer> links, EmbeddedChange move) {
            all.addAll(links);
            last = links;
            at = move.position();
        }
    }
}
