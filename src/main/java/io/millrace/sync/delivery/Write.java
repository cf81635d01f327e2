package io.millrace.sync.delivery;

import io.millrace.change.Change;
import io.millrace.change.Position;
import io.millrace.change.Row;
import io.millrace.target.Commands;
import io.millrace.target.Encoder;

/** One change for one route. */
final class Write {
    private final Binding binding;
    private Change change;
    private boolean rowIsGone;

    Write(Binding binding, Change change) {
        this.binding = binding;
        this.change = change;
    }

    Binding binding() {
        return binding;
    }

    RouteRun route() {
        return binding.route();
    }

    Change change() {
        return change;
    }

    Position position() {
        return change.position();
    }

    /** @param current the row as the source has it now, if it does */
    void completeFrom(Row current) {
        if (current.isPresent()) {
            change = change.withAfter(change.after().filledFrom(current));
        } else {
            rowIsGone = true;
        }
    }

    void encode(Commands out) {
        Encoder encoder = binding.encoder();
        if (rowIsGone && !route().assignment().appends()) {
            // A later change removes or moves the row. Until then no hash is better than half of one.
            if (binding.movesKey(change)) {
                encoder.remove(encoder.key(change.before()), out);
            }
            encoder.remove(encoder.key(change.after()), out);
        } else {
            encoder.change(change, out);
        }
    }
}
