package io.millrace.source.binlog.log;

import io.millrace.change.Position;
import io.millrace.change.TableName;
import io.millrace.source.SourceMemory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** All that the source remembers. Notes are stored with the next write, which comes before the log forgets their cause. */
final class Memory {
    private static final int FORMAT = 1;

    private final SourceMemory store;
    private final Map<Note, Position> notes = new HashMap<>();
    private final Map<TableName, Seen> seen = new HashMap<>();
    private volatile Lineage lineage = Lineage.NONE;

    /** The catalogue has shown columns with that digest since so many transactions had run. */
    record Seen(TableName table, String digest, long since) {}

    private record StoredNote(Note note, String position) {}

    private record Stored(int format, Lineage lineage, List<StoredNote> notes, List<Seen> seen) {}

    /** Another format reads as nothing, which starts a new history and so is safe. */
    Memory(SourceMemory store) {
        this.store = store;
        store.recall()
                .map(JsonMapper.shared()::readTree)
                .filter(json -> json.path("format").asInt() == FORMAT && json.has("lineage"))
                .map(json -> JsonMapper.shared().treeToValue(json, Stored.class))
                .ifPresent(stored -> {
                    lineage = stored.lineage();
                    stored.notes().forEach(entry -> notes.put(entry.note(), Position.parse(entry.position())));
                    stored.seen().forEach(entry -> seen.put(entry.table(), entry));
                });
    }

    Lineage lineage() {
        return lineage;
    }

    /** The number of the last transaction of this history that some target has begun; 0 if none has. */
    long delivered() {
        Position delivered = store.delivered();
        return delivered.history() == lineage.history() ? Lineage.lastBegun(delivered) : 0;
    }

    /** Returns once it is stored. */
    synchronized void change(UnaryOperator<Lineage> change) {
        Lineage next = change.apply(lineage);
        if (!next.equals(lineage)) {
            write(next);
        }
    }

    synchronized void startOver(Lineage fresh) {
        notes.clear();
        seen.clear();
        write(fresh);
    }

    synchronized void note(Note note, Position position) {
        notes.merge(note, position, Position::later);
    }

    /** When each last happened. */
    synchronized Map<Note, Position> notes() {
        return Map.copyOf(notes);
    }

    synchronized @Nullable Seen seen(TableName table) {
        return seen.get(table);
    }

    synchronized void see(List<Seen> tables) {
        if (!tables.isEmpty()) {
            tables.forEach(table -> seen.put(table.table(), table));
            write(lineage);
        }
    }

    synchronized void forget(TableName table) {
        seen.remove(table);
    }

    synchronized void retain(Set<TableName> tables) {
        notes.keySet().removeIf(note -> !tables.contains(note.table()));
        seen.keySet().retainAll(tables);
    }

    private void write(Lineage next) {
        List<StoredNote> storedNotes = notes.entrySet().stream()
                .map(entry -> new StoredNote(entry.getKey(), entry.getValue().toString()))
                .toList();
        store.remember(JsonMapper.shared()
                .writeValueAsString(new Stored(FORMAT, next, storedNotes, List.copyOf(seen.values()))));
        lineage = next;
    }
}
