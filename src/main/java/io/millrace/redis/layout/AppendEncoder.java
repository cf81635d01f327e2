package io.millrace.redis.layout;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.model.problem.RowData;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.InternalKeys;
import io.millrace.util.Bytes;
import java.util.List;

/**
 * Encodes the outputs of the mode APPEND, which are written for each inserted, updated or copied row and never removed.
 */
final class AppendEncoder extends OutputsEncoder {

    private final String entityName;
    private final List<KeyCommands> keys;

    /** These keys start with a row's value, so each row is checked for Millrace's own prefix. */
    private final List<KeyCommands> unchecked;

    AppendEncoder(Destination destination, RowShape shape) {
        super(destination, shape);
        entityName = destination.entityName();
        keys = KeyCommands.of(destination, shape, StaleFields.NONE);
        unchecked = keys.stream()
                .filter(key -> key.outputs().get(0).parsed().keys().mayStartWith(InternalKeys.PREFIX))
                .toList();
    }

    @Override
    public void change(Change change, CommandBuffer out) {
        if (change.after().isPresent()) {
            copied(change.after(), change.position(), 0, out);
        }
    }

    @Override
    public void copied(Row row, Position position, long number, CommandBuffer out) {
        for (KeyCommands key : unchecked) {
            if (key.hasKey(row)) {
                refuseOwn(key.key(row));
            }
        }
        out.setPushOrder(new CommandBuffer.PushOrder(position, number));
        for (KeyCommands key : keys) {
            key.write(row, out);
        }
    }

    private void refuseOwn(Bytes key) {
        if (InternalKeys.isOwn(key.array(), key.size())) {
            throw new Problem(
                            Problem.Code.SOURCE_TABLE,
                            "A row of '" + entityName + "' would be written to the key "
                                    + RowData.mark(Refusal.quote(key.toString())) + ", and Millrace keeps '"
                                    + InternalKeys.PREFIX + "' for its own.",
                            "Start the output's key with a literal, or leave such rows out with a filter.")
                    .exception();
        }
    }
}
