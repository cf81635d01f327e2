package io.millrace.engine.copy;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.redis.Encoder;
import java.nio.file.Path;
import java.util.List;

/**
 * What live changes have written to one mirror since its pass began to read. Each of those changes wrote its row whole,
 * so the pass leaves those rows out, and its sweep keeps their places. Only the delivery thread adds to it, and it does
 * so before the commands are sent.
 */
public final class LiveWrites {
    private final KeyFile rows;
    private final KeyFile places;

    /** Each look-up that a chunk or a change has written, by itself, with its row, and with the session that wrote it. */
    private final KeyFile lookUps;

    private Position latest;
    private long sessions;
    private volatile boolean metKeyConflict;

    LiveWrites(Position since, Path scratch) {
        latest = since;
        rows = new KeyFile(scratch);
        places = new KeyFile(scratch);
        lookUps = new KeyFile(scratch);
    }

    /** Notes a row, or a note on an embedded row, that the change at that position removes or settles. */
    public void touched(byte[] key, Position change) {
        rows.add(key);
        latest = Position.later(latest, change);
    }

    /** Notes a row that the change at that position writes whole. */
    public void written(Row row, Encoder encoder, Position change) {
        byte[] key = encoder.key(row);
        touched(key, change);
        encoder.places(row, places::add);
        encoder.lookUps(row, lookUp -> claim(KeyFile.fingerprint(lookUp), KeyFile.fingerprint(key)));
    }

    /** Returns whether Redis's note on who holds the look-up is from this pass, and not left from an earlier state. */
    public boolean knowsHolderOf(byte[] lookUp) {
        return lookUps.contains(KeyFile.fingerprint(lookUp) + sessions);
    }

    /** A look-up is noted before its batch is sent, so after a lost connection Redis may still have its old holder. */
    void doubtHolders() {
        sessions++;
    }

    /** Frees the heap that a pass does not need while it waits. */
    void compact() {
        List.of(rows, places, lookUps).forEach(KeyFile::compact);
    }

    /** Returns the last change that is noted here. A failed batch takes the route back behind it until it is repeated. */
    Position latest() {
        return latest;
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    boolean hasRow(long key) {
        return rows.contains(key);
    }

    boolean hasPlace(byte[] place) {
        return places.contains(place);
    }

    /** A chunk's row has had its look-up since the pass began, so any other row that had it meanwhile shared it. */
    void claimForChunk(long lookUp, long key) {
        if (lookUps.contains(lookUp) && !lookUps.contains(lookUp ^ Long.rotateLeft(key, 1))) {
            metKeyConflict = true;
        }
        claim(lookUp, key);
    }

    boolean metKeyConflict() {
        return metKeyConflict;
    }

    private void claim(long lookUp, long key) {
        lookUps.add(lookUp);
        lookUps.add(lookUp + sessions);
        lookUps.add(lookUp ^ Long.rotateLeft(key, 1));
    }
}
