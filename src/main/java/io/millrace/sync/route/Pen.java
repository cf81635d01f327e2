package io.millrace.sync.route;

import io.millrace.change.Row;
import io.millrace.target.Commands;
import io.millrace.target.DeadLetters;
import io.millrace.target.Encoder;
import io.millrace.target.Residue;
import io.millrace.target.Session;
import io.millrace.transform.ExpressionException;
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
                assignment.leads() ? session.deadLetters(assignment.destination(), shaper.sourceShape()) : null);
    }

    public void putAside(Row row, ExpressionException failure, Commands out) {
        if (deadLetters != null) {
            deadLetters.add(row, failure.expression(), failure.reason(), out);
        }
    }
}
