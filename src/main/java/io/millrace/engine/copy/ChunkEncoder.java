package io.millrace.engine.copy;

import io.millrace.engine.nested.NestedRoute;
import io.millrace.engine.nested.ParentNotes;
import io.millrace.engine.route.RowWriter;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.redis.Encoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the rows of a chunk into the entries of a {@link RowBatch}. It is not thread-safe. */
sealed interface ChunkEncoder {
    /** Returns the rows to add for the first few of the source's rows, one for each. */
    default List<Row> expand(List<Row> sourceRows) {
        return sourceRows;
    }

    void add(Row row, RowBatch batch);

    /** Is told of each batch that Redis has acknowledged. */
    default void written(RowBatch batch) {}

    /** Encodes the notes on the rows of an embedded table. */
    record OfNotes(ParentNotes.Writer writer) implements ChunkEncoder {
        @Override
        public void add(Row row, RowBatch batch) {
            batch.endEntry(writer.write(row, batch.commands()), Row.NONE);
        }
    }

    /**
     * Encodes the rows of the entity's own table.
     *
     * @param nested null for an entity without embeds
     * @param writes false for rows that an earlier run has written, whose places and look-ups are only recalled
     * @param seen takes the rows' places; null if nothing is swept
     */
    record OfRows(
            RowWriter rowWriter,
            @Nullable NestedRoute nested,
            boolean writes,
            @Nullable KeyFile seen) implements ChunkEncoder {
        /** A dead letter may have no key. It is written whatever has become of its row. */
        private static final byte[] NO_KEY = {};

        @Override
        public List<Row> expand(List<Row> sourceRows) {
            return nested == null ? sourceRows : nested.documentsOfFirst(sourceRows);
        }

        @Override
        public void add(Row sourceRow, RowBatch batch) {
            Encoder encoder = rowWriter.encoder();
            Row row = rowWriter.shaper().row(sourceRow, (bad, failure) -> {
                if (writes) {
                    rowWriter.writeDeadLetter(bad, failure, batch.commands());
                    batch.endEntry(NO_KEY, Row.NONE);
                }
            });
            if (writes) {
                batch.countSourceRow();
            }
            if (row.isPresent()) {
                if (writes) {
                    encoder.copied(row, Position.START, 1, batch.commands());
                }
                batch.endEntry(encoder.key(row), seen == null ? Row.NONE : row);
                encoder.lookUps(row, batch::addLookUp);
            }
        }

        @Override
        public void written(RowBatch batch) {
            if (seen != null) {
                batch.forEachWritten(row -> rowWriter.encoder().places(row, seen::add));
            }
        }
    }
}
