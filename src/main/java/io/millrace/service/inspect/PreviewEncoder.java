package io.millrace.service.inspect;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.format.PrintableBytes;
import io.millrace.redis.layout.Encoders;
import io.millrace.service.inspect.Preview.Outcome;
import io.millrace.transform.RowTransform;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Passes rows through the same transform and encoders as a copy, and returns the Redis commands without sending them.
 */
final class PreviewEncoder {
    private final TableSchema schema;
    private final RowTransform transform;
    private final List<Part> parts;
    private long written;

    PreviewEncoder(List<Destination> destinations, TableSchema schema, RowTransform transform) {
        this.schema = schema;
        this.transform = transform;
        this.parts = destinations.stream()
                .map(part -> new Part(part.role(), Encoders.offline(part, transform.shape())))
                .toList();
    }

    Preview.OfRow write(Row row) {
        Map<String, String> key = new LinkedHashMap<>();
        Row readable = row.withoutUnreadable();
        transform.shape().keys().forEach(field -> key.put(field.column().name(), readable.text(field.cell())));
        try {
            return transform.matches(row)
                    ? new Preview.OfRow(key, Outcome.WRITTEN, commands(transform.apply(row)), "")
                    : new Preview.OfRow(key, Outcome.FILTERED_OUT, List.of(), "");
        } catch (ProblemException failure) {
            return new Preview.OfRow(
                    key, Outcome.FAILED, List.of(), failure.problem().message());
        }
    }

    private List<List<String>> commands(Row row) {
        CommandBuffer commands = new CommandBuffer(row.byteSize());
        written++;
        for (Part part : parts) {
            if (part.role() == Destination.Role.INVALIDATE) {
                // A copy invalidates nothing, so the preview shows what an insert would invalidate.
                part.encoder()
                        .change(
                                new Change(Operation.INSERT, schema, Position.START, Transaction.NONE, Row.NONE, row),
                                commands);
            } else {
                part.encoder().copied(row, Position.START, written, commands);
            }
        }
        List<List<byte[]>> decoded = commands.decode();
        return IntStream.range(0, decoded.size())
                .filter(command -> commands.stage(command) != CommandBuffer.Stage.NOTE)
                .mapToObj(command ->
                        decoded.get(command).stream().map(PrintableBytes::text).toList())
                .toList();
    }

    private record Part(Destination.Role role, Encoder encoder) {}
}
