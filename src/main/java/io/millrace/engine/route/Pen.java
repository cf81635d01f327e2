package io.millrace.engine.route;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.redis.Commands;
import io.millrace.redis.DeadLetters;
import io.millrace.redis.Encoder;
import io.millrace.redis.Residue;
import io.millrace.redis.Session;
import io.millrace.transform.BadRowException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that it takes to write one route's rows of one schema, on one thread.
 *
 * @param deadLetters null where another part of the entity writes them, so that each row is put aside once
 */
public record Pen(Shaper shaper, Encoder encoder, @Nullable DeadLetters deadLetters) {
    public static Pen of(Assignment assignment, Shaper shaper, Session session, Residue residue) {
        return new Pen(
                shaper,
                session.encoder(assignment.destination(), shaper.shape(), residue),
                assignment.leads() ? session.deadLetters(assignment.destination(), shown(assignment, shaper)) : null);
    }

    /** A dead letter shows no column that the entity keeps out of Redis. */
    private static RowShape shown(Assignment assignment, Shaper shaper) {
        List<Output> outputs = assignment.route().outputs();
        boolean writesRows = outputs.isEmpty()
                || outputs.stream()
                        .anyMatch(output -> output.type() != Output.Type.INVALIDATE && output.value() == null);
        return new RowShape(
                writesRows ? shaper.sourceShape().fields() : List.of(),
                assignment.destination().hidesKey(shaper.shape())
                        ? List.of()
                        : shaper.shape().keys());
    }

    public void putAside(Row row, BadRowException failure, Commands out) {
        if (deadLetters != null) {
            deadLetters.add(row.withoutUnreadable(), failure.expression(), failure.reason(), out);
        }
    }
}
