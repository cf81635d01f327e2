package io.millrace.engine.copy;

import io.millrace.model.change.Row;
import io.millrace.redis.CommandBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;

/** The commands for some rows of a chunk, from which the rows that have changed meanwhile can still be left out. */
final class RowBatch {
    private final CommandBuffer commands;
    private final List<Entry> entries = new ArrayList<>();
    private final List<LookUp> lookUps = new ArrayList<>();
    private volatile BitSet leftOut = new BitSet();
    private int sourceRows;

    /**
     * @param row {@link Row#NONE} if the entry has no places
     * @param key the name under which {@link LiveWrites} would have it
     * @param end the number of commands up to and including its own
     */
    private record Entry(Row row, byte[] key, int end) {}

    private record LookUp(int entry, long place, long key) {}

    RowBatch(int expectedBytes) {
        commands = new CommandBuffer(expectedBytes);
    }

    CommandBuffer commands() {
        return commands;
    }

    /** Ends the commands of one row or note. */
    void endEntry(byte[] key, Row row) {
        entries.add(new Entry(row, key, commands.count()));
    }

    /** Adds a look-up of the entry that has just ended. */
    void addLookUp(byte[] place) {
        int entry = entries.size() - 1;
        lookUps.add(new LookUp(
                entry,
                KeyFile.fingerprint(place),
                KeyFile.fingerprint(entries.get(entry).key())));
    }

    void countSourceRow() {
        sourceRows++;
    }

    int sourceRows() {
        return sourceRows;
    }

    /** Returns the commands of the rows that no change has written. Only the delivery thread calls this. */
    CommandBuffer without(LiveWrites changed) {
        BitSet skipped = new BitSet();
        for (int i = changed.isEmpty() ? entries.size() : 0; i < entries.size(); i++) {
            skipped.set(i, changed.hasRow(entries.get(i).key()));
        }
        leftOut = skipped;
        for (LookUp lookUp : lookUps) {
            if (!skipped.get(lookUp.entry())) {
                changed.claimForChunk(lookUp.place(), lookUp.key());
            }
        }
        if (skipped.isEmpty()) {
            return commands;
        }
        CommandBuffer kept = new CommandBuffer(commands.byteSize());
        int from = 0;
        for (int i = skipped.nextSetBit(0); i >= 0; i = skipped.nextSetBit(i + 1)) {
            kept.append(commands, from, i == 0 ? 0 : entries.get(i - 1).end());
            from = entries.get(i).end();
        }
        kept.append(commands, from, commands.count());
        return kept;
    }

    /** Passes on the rows that were not left out. */
    void forEachWritten(Consumer<Row> each) {
        BitSet skipped = leftOut;
        for (int i = skipped.nextClearBit(0); i < entries.size(); i = skipped.nextClearBit(i + 1)) {
            if (entries.get(i).row().isPresent()) {
                each.accept(entries.get(i).row());
            }
        }
    }
}
