package io.millrace.redis.layout;

import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import io.millrace.redis.NoteCache;
import io.millrace.redis.RowNotes;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyConflict;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Records which row holds each look-up that only a unique index keeps from being shared. That is needed because an
 * index can be dropped or deferred, and {@code unique: true} can be untrue.
 *
 * <p>The row that came first keeps a place. Another row that wants it waits, stored with the commands that would write
 * it, and gets the place when the holder gives it up. A place without a recorded holder, as after an upgrade, goes to
 * the first row that asks.
 */
final class LookupOwners {
    private static final String HOLDERS = "holder1";
    private static final char HOLDER_MARK = '=';

    /** The limit is low because all rows that wait for a place share one note, which each of their changes rewrites. */
    private static final int MOST_WAITING = 100;

    private final String partId;
    private final RowNotes holders;
    private final RowNotes waiting;

    LookupOwners(String partId, InternalKeys internalKeys) {
        this.partId = partId;
        holders = new RowNotes(internalKeys.places(partId), partId, HOLDERS, Stage.HOLDER_NOTE, null);
        waiting = new RowNotes(internalKeys.keyConflicts(partId), partId, KeyConflict.TOPIC, Stage.HOLDER_NOTE, null);
    }

    void want(Place place, NoteCache noteCache) {
        byte[] name = place.bytes();
        holders.want(name, noteCache);
        waiting.want(name, noteCache);
    }

    /**
     * Gives the place to the row or makes the row wait for it, and returns whether the row may write it now.
     *
     * @param write adds the commands that write the place
     */
    boolean take(Place place, byte[] rowId, Consumer<CommandBuffer> write, CommandBuffer out) {
        byte[] name = place.bytes();
        byte[] holder = holder(name, out);
        boolean free = holder.length == 0 || Arrays.equals(holder, holderOf(rowId));
        List<Waiter> queue = queueWithout(rowId, name, out);
        if (!free && queue.size() >= MOST_WAITING) {
            noteUntrackedConflict(out);
        } else if (!free) {
            queue.add(Waiter.of(rowId, write));
        } else if (holder.length == 0) {
            hold(place, rowId, out);
        }
        keep(name, queue, out);
        return free;
    }

    /** Removes the place unless another row holds it, and hands it to the row that has waited longest. */
    void release(Place place, byte[] rowId, CommandBuffer out) {
        byte[] name = place.bytes();
        byte[] holder = holder(name, out);
        List<Waiter> queue = queueWithout(rowId, name, out);
        if (holder.length == 0 || Arrays.equals(holder, holderOf(rowId))) {
            place.remove(out.begin(partId, Stage.REMOVE_LOOK_UP));
            if (!queue.isEmpty()) {
                Waiter next = queue.remove(0);
                Resp.strings(next.commands)
                        .forEach(command ->
                                out.begin(partId, Stage.WRITE_LOOK_UP).append(command));
                hold(place, next.rowId, out);
            } else if (holder.length > 0) {
                holders.remove(name, out);
            }
        }
        keep(name, queue, out);
    }

    /** Makes the row the holder whoever held the place before, as a copy and a repair do. */
    void hold(Place place, byte[] rowId, CommandBuffer out) {
        holders.set(place.bytes(), holderOf(rowId), out);
    }

    /** Returns the place of the note that names the holder. */
    Place noteOf(Place place) {
        return holders.place(place.bytes());
    }

    /** Records a key conflict whose rows are not all known, so that only a copy can tell that it has ended. */
    void noteUntrackedConflict(CommandBuffer out) {
        waiting.set(KeyConflict.untrackedPlace(), new byte[0], out);
    }

    /** Reads who holds a place. A damaged note counts as none, since it would keep every row from the place. */
    private byte[] holder(byte[] name, CommandBuffer out) {
        byte[] holder = holders.get(name, out.noteCache());
        return holder.length == 0 || holder[0] == HOLDER_MARK ? holder : new byte[0];
    }

    /** Marks a row's id, because an id may be empty and an empty note means that there is no holder. */
    private static byte[] holderOf(byte[] rowId) {
        return new Bytes(rowId.length + 1).append(HOLDER_MARK).append(rowId).toByteArray();
    }

    private List<Waiter> queueWithout(byte[] rowId, byte[] name, CommandBuffer out) {
        List<byte[]> words = Resp.strings(waiting.get(name, out.noteCache()));
        List<Waiter> queue = new ArrayList<>();
        for (int at = 0; at + 1 < words.size(); at += 2) {
            if (!Arrays.equals(words.get(at), rowId)) {
                queue.add(new Waiter(words.get(at), words.get(at + 1)));
            }
        }
        return queue;
    }

    private void keep(byte[] name, List<Waiter> queue, CommandBuffer out) {
        byte[] known = waiting.get(name, out.noteCache());
        if (!queue.isEmpty()) {
            Bytes note = new Bytes(128);
            for (Waiter waiter : queue) {
                Resp.bulk(note, waiter.rowId);
                Resp.bulk(note, waiter.commands);
            }
            byte[] next = note.toByteArray();
            if (!Arrays.equals(known, next)) {
                waiting.set(name, next, out);
            }
        } else if (known.length > 0) {
            waiting.remove(name, out);
        }
    }

    /** @param commands the commands that write the place, in wire format and each wrapped in a bulk string */
    private record Waiter(byte[] rowId, byte[] commands) {
        static Waiter of(byte[] rowId, Consumer<CommandBuffer> write) {
            CommandBuffer commands = new CommandBuffer(128);
            write.accept(commands);
            Bytes stored = new Bytes(commands.byteSize() + Resp.MAX_HEADER);
            for (int command = 0; command < commands.count(); command++) {
                Resp.bulk(stored, CommandBuffer.bytes(commands.slice(command, command + 1)));
            }
            return new Waiter(rowId, stored.toByteArray());
        }
    }
}
