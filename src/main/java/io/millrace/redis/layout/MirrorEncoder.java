package io.millrace.redis.layout;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import io.millrace.redis.Destination;
import io.millrace.redis.NoteCache;
import io.millrace.redis.NoteCipher;
import io.millrace.redis.RowNotes;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Resp;
import io.millrace.redis.format.Structure;
import io.millrace.util.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the outputs of the mode MIRROR, which follow their row. A place that the row's key determines can be derived
 * from any change. The other places are kept in a row note, so that the next change can remove them even if the log
 * lacks the old values.
 *
 * <p>A repeated batch finds the notes that its first run wrote, and so removes places that it will write again further
 * on. A change therefore always writes all of its row, even if the note stays the same.
 */
public final class MirrorEncoder extends OutputsEncoder {

    private static final KeyNaming KEY_VALUES_ONLY = new KeyNaming("", "", "", "", ":");
    private static final byte[] NO_NOTE = {};

    private final List<KeyCommands> keys;
    private final boolean hasNotes;
    private final RowNotes notes;
    private final LookupOwners owners;

    /**
     * The kinds of places that go through {@link #owners}. Kinds are used since a note does not name a place's output.
     */
    private final Set<Place.Kind> claimedKinds;

    private final KeyWriter ids;

    /** This is null unless the notes' ids would reveal a key column that nothing else in Redis shows. */
    private final @Nullable NoteCipher cipher;

    private final PlaceNote note = new PlaceNote();
    private final Bytes member = new Bytes(64);

    public MirrorEncoder(
            Destination destination,
            RowShape shape,
            StaleFields staleFields,
            InternalKeys internalKeys,
            NoteCipher cipher) {
        super(destination, shape);
        keys = KeyCommands.of(destination, shape, staleFields);
        hasNotes = destination.notesPlaces(shape);
        notes = new RowNotes(internalKeys.places(partId), partId, PlaceNote.TOPIC, Stage.NOTE, null);
        this.cipher = hasNotes && destination.hidesKey(shape) ? cipher : null;
        owners = new LookupOwners(partId, internalKeys);
        claimedKinds = keys.stream()
                .flatMap(key -> key.outputs().stream())
                .filter(OutputWriter::claimed)
                .map(OutputWriter::kind)
                .collect(Collectors.toUnmodifiableSet());
        ids = new KeyWriter(KEY_VALUES_ONLY, shape.keys(), Setting.BinaryEncoding.HEX);
    }

    @Override
    public void prepare(Change change, NoteCache noteCache) {
        if (!hasNotes) {
            return;
        }
        // An insert needs its note too: when it is repeated, values read from the source may differ from the first
        // time.
        if (change.after().isPresent()) {
            want(id(change.after()), noteCache);
            if (!claimedKinds.isEmpty()) {
                wantOwners(noteOf(change.after()), noteCache);
            }
        }
        Row left = leaves(change);
        if (left.isPresent()) {
            want(id(left), noteCache);
        }
    }

    private void want(byte[] id, NoteCache noteCache) {
        notes.want(id, noteCache);
        if (!claimedKinds.isEmpty()) {
            noteCache.thenWant(() -> wantOwners(notes.get(id, noteCache), noteCache));
        }
    }

    private void wantOwners(byte[] places, NoteCache noteCache) {
        for (Place place : PlaceNote.parse(places)) {
            if (claimedKinds.contains(place.kind())) {
                owners.want(place, noteCache);
            }
        }
    }

    @Override
    public void change(Change change, CommandBuffer out) {
        delete(leaves(change), out);
        Row row = change.after();
        if (!row.isPresent()) {
            return;
        }
        removeFixed(row, false, out);
        if (hasNotes) {
            byte[] id = id(row);
            byte[] next = noteOf(row);
            boolean moved = removeNoted(id, next, out);
            writeOwned(row, id, out);
            if (moved) {
                keep(id, next, out);
            }
        } else {
            write(row, out);
        }
    }

    @Override
    public void vanished(Change change, CommandBuffer out) {
        delete(leaves(change), out);
        delete(change.after(), out);
    }

    /**
     * Removes nothing, since an old place may belong to another row by now. The sweep removes those that no row has.
     */
    @Override
    public void copied(Row row, Position cut, long number, CommandBuffer out) {
        write(row, out);
        byte[] places = noteOf(row);
        if (places.length > 0) {
            noteAsHolder(row, places, out);
        }
    }

    @Override
    public void lookUps(Row row, Consumer<byte[]> each) {
        forEachClaimed(row, place -> each.accept(place.bytes()));
    }

    @Override
    public void overruleHolders(Row row, Predicate<byte[]> isCurrent, CommandBuffer out) {
        forEachClaimed(row, place -> {
            if (!isCurrent.test(place.bytes())) {
                owners.hold(place, id(row), out);
            }
        });
    }

    @Override
    public void copiedKeyConflict(CommandBuffer out) {
        owners.noteUntrackedConflict(out);
    }

    @Override
    public void places(Row row, Consumer<byte[]> each) {
        for (KeyCommands key : keys) {
            for (OutputWriter output : key.outputs()) {
                if (key.has(output, row)) {
                    each.accept(key.place(output, row).bytes());
                }
            }
        }
        if (noteOf(row).length > 0) {
            each.accept(notes.place(id(row)).bytes());
        }
        forEachClaimed(row, place -> each.accept(owners.noteOf(place).bytes()));
    }

    /** Returns what Redis should have of the row. */
    public List<Expected> expected(Row row) {
        List<Expected> expected = new ArrayList<>();
        for (KeyCommands key : keys) {
            for (OutputWriter output : key.outputs()) {
                if (key.has(output, row)) {
                    CommandBuffer words = new CommandBuffer(row.byteSize());
                    output.arguments()
                            .write(
                                    row,
                                    Resp.array(
                                            words.begin(partId),
                                            output.arguments().count(row)));
                    expected.add(new Expected(
                            output.parsed(),
                            key.place(output, row),
                            words.decode().get(0),
                            key.expires(row),
                            out -> {
                                key.write(row, out);
                                if (output.claimed()) {
                                    owners.hold(key.place(output, row), id(row), out);
                                }
                            }));
                }
            }
        }
        byte[] places = noteOf(row);
        if (places.length > 0) {
            Place place = notes.place(id(row));
            expected.add(new Expected(
                    null, place, List.of(place.member(), places), false, out -> noteAsHolder(row, places, out)));
        }
        return expected;
    }

    /** Returns the places that the row's key determines, each of them expected to be empty. */
    public List<Expected> fixedPlaces(Row row) {
        return keys.stream()
                .flatMap(key -> key.outputs().stream()
                        .filter(output -> output.parsed().hasFixedPlace())
                        .map(output ->
                                new Expected(output.parsed(), key.place(output, row), List.of(), false, out -> {})))
                .toList();
    }

    /** Returns a row with the key that the change gives up, or {@link Row#NONE} if it gives up none. */
    private Row leaves(Change change) {
        if (change.operation() == Operation.DELETE) {
            return change.before();
        }
        return change.operation() == Operation.UPDATE && shape.movesKey(change)
                ? Encoders.oldKey(change, shape)
                : Row.NONE;
    }

    private void write(Row row, CommandBuffer out) {
        for (KeyCommands key : keys) {
            key.write(row, out);
        }
    }

    /** Writes the row, except for the look-ups that another row holds. */
    private void writeOwned(Row row, byte[] id, CommandBuffer out) {
        if (claimedKinds.isEmpty()) {
            write(row, out);
            return;
        }
        for (KeyCommands key : keys) {
            List<OutputWriter> granted = new ArrayList<>(key.outputs().size());
            for (OutputWriter output : key.outputs()) {
                if (!output.claimed()
                        || !key.has(output, row)
                        || owners.take(
                                key.place(output, row), id, later -> key.write(row, List.of(output), later), out)) {
                    granted.add(output);
                }
            }
            key.write(row, granted, out);
        }
    }

    private void noteAsHolder(Row row, byte[] places, CommandBuffer out) {
        byte[] id = id(row);
        forEachClaimed(row, place -> owners.hold(place, id, out));
        notes.set(id, places, out);
    }

    private void forEachClaimed(Row row, Consumer<Place> each) {
        for (KeyCommands key : keys) {
            for (OutputWriter output : key.outputs()) {
                if (output.claimed() && key.has(output, row)) {
                    each.accept(key.place(output, row));
                }
            }
        }
    }

    private void delete(Row row, CommandBuffer out) {
        if (!row.isPresent()) {
            return;
        }
        byte[] id = id(row);
        boolean noted = hasNotes && removeNoted(id, NO_NOTE, out);
        removeFixed(row, true, out);
        if (noted) {
            keep(id, NO_NOTE, out);
        }
    }

    /** @param all false to remove only the places that the row lacks, because a value that they need is NULL */
    private void removeFixed(Row row, boolean all, CommandBuffer out) {
        for (int i = keys.size() - 1; i >= 0; i--) {
            KeyCommands key = keys.get(i);
            for (OutputWriter output : key.outputs()) {
                if (output.fixed() && (all || !key.has(output, row))) {
                    key.place(output, row).remove(out.begin(partId, key.removalStage()));
                }
            }
        }
    }

    /** Removes the places that the stored note has and the next one lacks, and returns whether the notes differ. */
    private boolean removeNoted(byte[] id, byte[] next, CommandBuffer out) {
        byte[] known = notes.get(id, out.noteCache());
        if (Arrays.equals(known, next)) {
            return false;
        }
        if (known.length > 0) {
            List<Place> staying = PlaceNote.parse(next);
            for (Place place : PlaceNote.parse(known)) {
                if (staying.stream().anyMatch(place::isSame)) {
                    continue;
                }
                if (claimedKinds.contains(place.kind())) {
                    owners.release(place, id, out);
                } else {
                    place.remove(out.begin(partId, Stage.REMOVE_LOOK_UP));
                }
            }
        }
        return true;
    }

    private void keep(byte[] id, byte[] places, CommandBuffer out) {
        if (places.length == 0) {
            notes.remove(id, out);
        } else {
            notes.set(id, places, out);
        }
    }

    private byte[] noteOf(Row row) {
        for (KeyCommands key : keys) {
            for (OutputWriter output : key.outputs()) {
                if (!output.fixed() && key.has(output, row)) {
                    member.clear();
                    if (output.member() != null) {
                        output.member().append(row, member);
                    }
                    note.add(output.kind(), key.key(row), member);
                }
            }
        }
        return note.finish();
    }

    private byte[] id(Row row) {
        byte[] id = ids.of(row).toByteArray();
        return cipher == null ? id : cipher.digest(id);
    }

    /**
     * What one place should hold.
     *
     * @param parsed the output, or null for the row note
     * @param arguments the arguments after the key in the command that writes the place
     * @param write adds the commands that repair the place
     */
    public record Expected(
            @Nullable ParsedOutput parsed,
            Place place,
            List<byte[]> arguments,
            boolean expires,
            Consumer<CommandBuffer> write) {

        public boolean isNote() {
            return parsed == null;
        }

        public Structure structure() {
            return parsed == null ? Structure.FIELD : parsed.structure();
        }
    }
}
