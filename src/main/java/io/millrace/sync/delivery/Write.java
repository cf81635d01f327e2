package io.millrace.sync.delivery;

import io.millrace.change.Change;
import io.millrace.change.Position;
import io.millrace.change.Row;
import io.millrace.change.RowShape;
import io.millrace.sync.route.Shaper;
import io.millrace.target.Commands;
import io.millrace.target.Recall;
import io.millrace.transform.ExpressionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One change for one route, on its way through filter and computed values, completion from the source, and encoding. */
final class Write implements Shaper.Aside {
    private final Binding binding;
    private Change change;
    private Stage stage = Stage.UNSHAPED;
    private boolean rowIsGone;
    private @Nullable Consumer<Commands> deadLetter;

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

    boolean isShaped() {
        return stage != Stage.UNSHAPED;
    }

    boolean isDropped() {
        return stage == Stage.DROPPED;
    }

    /** Whether an expression reads a value that the log did not send. */
    boolean lacksInputs() {
        return stage == Stage.UNSHAPED && binding.pen().shaper().lacksInputs(change.after());
    }

    /** Throws if an expression fails and such rows are not put aside. */
    void shape() {
        if (stage == Stage.UNSHAPED) {
            Change shaped = binding.pen().shaper().change(change, this);
            stage = shaped == null ? Stage.DROPPED : Stage.SHAPED;
            change = shaped == null ? change : shaped;
        }
    }

    @Override
    public void put(Row row, ExpressionException failure) {
        deadLetter = out -> binding.pen().putAside(row, failure, out);
    }

    /** The first field whose value the log did not send; null if there is none to write. */
    RowShape.@Nullable Field firstUnchanged() {
        Row row = change.after();
        if (stage == Stage.SHAPED && row.hasUnchanged()) {
            for (RowShape.Field field : binding.shape().fields()) {
                if (row.isUnchanged(field.cell())) {
                    return field;
                }
            }
        }
        return null;
    }

    /** @param current the row as the source has it now, if it does */
    void completeFrom(Row current) {
        if (current.isPresent()) {
            change = change.withAfter(change.after().filledFrom(current));
        } else {
            rowIsGone = true;
        }
    }

    void prepare(Recall recall) {
        if (stage == Stage.SHAPED) {
            binding.encoder().prepare(change, recall);
        }
    }

    void encode(Commands out) {
        if (stage == Stage.SHAPED && rowIsGone && change.after().isPresent()) {
            binding.encoder().vanished(change, out);
        } else if (stage == Stage.SHAPED) {
            binding.encoder().change(change, out);
        }
        if (deadLetter != null) {
            deadLetter.accept(out);
        }
    }

    private enum Stage {
        UNSHAPED,
        SHAPED,
        /** Neither the old row nor the new one is in Redis. */
        DROPPED
    }
}
