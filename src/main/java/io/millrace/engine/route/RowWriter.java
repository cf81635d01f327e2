package io.millrace.engine.route;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.StaleFields;
import io.millrace.redis.TargetSession;
import io.millrace.redis.TargetSession.DeadLetters;
import io.millrace.transform.BadRowException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The shaper and the encoders that write one route's rows of one table schema. It is not thread-safe.
 *
 * @param deadLetters null if another part of the route writes the dead letters, so that each bad row is written once
 */
public record RowWriter(
        RowShaper shaper, Encoder encoder, @Nullable DeadLetters deadLetters) {
    public static RowWriter of(RoutePart routePart, RowShaper shaper, TargetSession session, StaleFields staleFields) {
        return new RowWriter(
                shaper,
                session.encoder(routePart.destination(), shaper.shape(), staleFields),
                routePart.leads() ? session.deadLetters(routePart.destination(), shown(routePart, shaper)) : null);
    }

    /**
     * Returns the columns that a dead letter may show, which excludes every column that the entity keeps out of Redis.
     */
    private static RowShape shown(RoutePart routePart, RowShaper shaper) {
        List<Output> outputs = routePart.route().outputs();
        boolean writesRows = outputs.isEmpty()
                || outputs.stream()
                        .anyMatch(output -> output.type() != Output.Type.INVALIDATE && output.value() == null);
        return new RowShape(
                writesRows ? shaper.sourceShape().fields() : List.of(),
                routePart.destination().hidesKey(shaper.shape())
                        ? List.of()
                        : shaper.shape().keys());
    }

    public void writeDeadLetter(Row row, BadRowException failure, CommandBuffer out) {
        if (deadLetters != null) {
            deadLetters.add(row.withoutUnreadable(), failure.expression(), failure.reason(), out);
        }
    }
}
