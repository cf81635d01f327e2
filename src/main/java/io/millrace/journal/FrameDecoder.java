package io.millrace.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.Change;
import io.millrace.change.Column;
import io.millrace.change.DataType;
import io.millrace.change.Operation;
import io.millrace.change.Position;
import io.millrace.change.Row;
import io.millrace.change.TableName;
import io.millrace.change.TableSchema;
import io.millrace.change.Transaction;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Reads the frame bodies of one segment, as {@link FrameEncoder} wrote them. Their checksums have been checked. */
final class FrameDecoder {
    private final List<TableSchema> schemas = new ArrayList<>();

    void learnSchema(byte[] body) {
        ByteBuffer in = ByteBuffer.wrap(body);
        long tableId = in.getLong();
        TableName name = new TableName(readText(in), readText(in));
        List<Column> columns = new ArrayList<>();
        while (in.hasRemaining()) {
            int id = in.getInt();
            boolean logged = in.get() != 0;
            columns.add(new Column(id, readText(in), DataType.valueOf(readText(in)), readText(in), logged));
        }
        schemas.add(new TableSchema(name, tableId, columns));
    }

    /** The changes after that position. Their rows share {@code body}. */
    List<Change> changes(Frame frame, byte[] body, Position after) {
        ByteBuffer in = ByteBuffer.wrap(body);
        List<Change> changes = new ArrayList<>();
        while (in.hasRemaining()) {
            in.get();
            long commit = in.getLong();
            long commitMillis = in.getLong();
            Transaction transaction = new Transaction(readText(in), commitMillis);
            while (in.hasRemaining() && in.get(in.position()) != FrameEncoder.BEGIN) {
                Operation operation = operation(in.get());
                TableSchema schema = schemas.get(in.getInt());
                Position position = new Position(frame.through().history(), commit, in.getLong());
                Change change =
                        new Change(operation, schema, position, transaction, Row.readFrom(in), Row.readFrom(in));
                if (position.isAfter(after)) {
                    changes.add(change);
                }
            }
        }
        return changes;
    }

    private static Operation operation(byte tag) {
        return switch (tag) {
            case 'I' -> Operation.INSERT;
            case 'U' -> Operation.UPDATE;
            case 'D' -> Operation.DELETE;
            case 'T' -> Operation.TRUNCATE;
            default -> throw new IllegalStateException("Unknown operation in the journal: " + tag);
        };
    }

    private static String readText(ByteBuffer in) {
        byte[] bytes = new byte[in.getChar()];
        in.get(bytes);
        return new String(bytes, UTF_8);
    }
}
