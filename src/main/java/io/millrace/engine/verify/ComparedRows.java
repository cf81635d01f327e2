package io.millrace.engine.verify;

import io.millrace.engine.worker.Pace;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The source's side of one route's verification. */
interface ComparedRows {
    Duration JOURNAL_TIMEOUT = Duration.ofMinutes(5);

    /** How long to wait for a healthy target to reach the cut. Rows that change before it has done so cannot be judged. */
    Duration DELIVERY_TIMEOUT = Duration.ofSeconds(30);

    /** Returns the columns that are read from the entity's own table. */
    TableSchema schema();

    /** Returns a position of the journal such that every row shows all changes up to it. */
    Position awaitCut();

    /** Has an entity's embedded tables watched too, if it has any. */
    void watchEmbeds(ChangedRows changed, Position cut, boolean reachedCut);

    /**
     * Passes on all rows, or documents.
     *
     * @param consumers makes the consumer for each thread
     */
    void read(Pace pace, Supplier<Consumer<List<Row>>> consumers);

    /** Returns once the journal has every change that the rows read so far can show. */
    void awaitLog();

    static Problem tooFarBehind() {
        return new Problem(
                Problem.Code.SOURCE_BUSY,
                "Millrace is too far behind the source's log to tell differences from changes in flight.",
                "Verify again once the pipeline has caught up.");
    }
}
