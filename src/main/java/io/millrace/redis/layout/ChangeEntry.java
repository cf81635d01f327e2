package io.millrace.redis.layout;

import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.Transaction;
import io.millrace.util.Bytes;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * The content of one stream entry, whatever its layout.
 *
 * @param transaction null for an entry of a copy
 * @param index tells apart the entries of one position
 * @param row the new row; for a delete, a row with the old key; {@link Row#NONE} for a marker
 * @param key null for a marker, and for a table without key columns
 * @param before {@link Row#NONE} unless the before image is wanted and there is one
 */
record ChangeEntry(
        Operation operation,
        @Nullable Transaction transaction,
        Position position,
        long index,
        Row row,
        @Nullable Bytes key,
        Row before,
        long writtenMillis) {

    boolean isSnapshot() {
        return transaction == null;
    }

    boolean hasAfter() {
        return operation == Operation.INSERT || operation == Operation.UPDATE;
    }

    /** Returns the position with a fixed width, so that the texts sort in the order of the entries. */
    String positionText() {
        return position + "-" + HexFormat.of().toHexDigits(index);
    }
}
