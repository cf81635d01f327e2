package io.millrace.source.binlog.snapshot;

import io.millrace.change.Position;
import io.millrace.change.TableName;
import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import io.millrace.source.binlog.catalog.Description;
import io.millrace.source.binlog.log.Note;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * A table's baseline: what the log has noted after its cut is not in the copy.
 *
 * @param columnsSeen up to where changes to the columns have been reported
 * @param cascadesFromMillis when a cascade may next cause a copy
 */
public record Copied(Position cut, Position columnsSeen, long cascadesFromMillis) {
    private static final String FORMAT = "1";

    /** A parent with steady deletes would otherwise keep a large child copying without a pause. */
    private static final long PAUSE_MILLIS_PER_ROW = 1;

    static Copied at(Position cut, long nowMillis, long rows) {
        return new Copied(cut, cut, nowMillis + rows * PAUSE_MILLIS_PER_ROW);
    }

    /** @param notes the table's own */
    public static TableCheck check(Baseline baseline, Description table, Map<Note, Position> notes, long nowMillis) {
        String[] parts = baseline.text().split(" ", -1);
        if (!parts[0].equals(FORMAT)) {
            return new TableCheck.ChangesMissed(table.name() + " was copied by another version of Millrace.");
        }
        return new Copied(Position.parse(parts[1]), Position.parse(parts[2]), Long.parseLong(parts[3]))
                .check(table, notes, nowMillis);
    }

    Baseline baseline(TableName table) {
        return new Baseline(table, FORMAT + " " + cut + " " + columnsSeen + " " + cascadesFromMillis);
    }

    private TableCheck check(Description table, Map<Note, Position> notes, long nowMillis) {
        Set<Integer> rewritten = new HashSet<>();
        Position seen = columnsSeen;
        for (Map.Entry<Note, Position> entry : notes.entrySet()) {
            Note note = entry.getKey();
            Position at = entry.getValue();
            if (note.kind() == Note.Kind.MISSED && at.isAfter(cut)) {
                return new TableCheck.ChangesMissed(note.subject());
            }
            if (note.kind() == Note.Kind.CASCADED && at.isAfter(cut) && nowMillis >= cascadesFromMillis) {
                return new TableCheck.ChangesMissed("A change to " + note.subject() + " may have cascaded to "
                        + table.name() + ", which the binlog does not record.");
            }
            if (note.kind() == Note.Kind.REDEFINED && at.isAfter(columnsSeen)) {
                table.attribute(note.subject())
                        .ifPresent(column -> rewritten.add(column.column().id()));
                seen = Position.later(seen, at);
            }
        }
        return new TableCheck.Intact(
                table.table(), new Copied(cut, seen, cascadesFromMillis).baseline(table.name()), rewritten);
    }
}
