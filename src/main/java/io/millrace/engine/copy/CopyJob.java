package io.millrace.engine.copy;

import io.millrace.engine.nested.NestedCopy;
import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.engine.route.RowWriter;
import io.millrace.engine.route.SharedKeySpace;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Footprint;
import io.millrace.redis.OrphanSearch;
import io.millrace.redis.Progress;
import io.millrace.redis.RowNotes;
import io.millrace.source.Baseline;
import io.millrace.transform.BadRowException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Copies one table for one route, on the copying thread. It queues a stream's marker, then the rows in numbered
 * batches, and then the sweep of the keys that it did not write.
 */
final class CopyJob implements RowShaper.BadRowHandler {
    private static final int BATCH_BYTES = 1 << 20;

    private final PipelineContext context;
    private final CopyPlan plan;
    private final BatchSink sink;
    private final Position cut;
    private final Footprint footprint;
    private final RowWriter rowWriter;
    private final Encoder encoder;
    private final List<Footprint> sweeps;
    private final @Nullable KeyFile written;
    private final KeyFile lookUps;
    private final Consumer<byte[]> addLookUp;
    private final @Nullable NestedCopy nested;
    private final long batchRows;
    private CommandBuffer commands = new CommandBuffer(4096);
    private int rowsInBatch;
    private long rows;
    private long batches;

    /**
     * Stores the copy's record, and sweeps the keys that are in the way of the first row.
     *
     * @param baseline null if the copy has no cut
     * @param nested null for an entity without embeds
     */
    CopyJob(
            CopyRequest request,
            TableSchema schema,
            Position cut,
            @Nullable Baseline baseline,
            @Nullable NestedCopy nested,
            PipelineContext context) {
        this.nested = nested;
        this.context = context;
        plan = request.plan();
        sink = request.sink();
        RoutePart routePart = plan.routePart();
        this.cut = plan.hasRows() || cut.equals(Position.START)
                ? cut
                : context.syncState().inheritedSlot().startOf(routePart).orElse(cut);
        RowShaper shaper = new RowShaper(routePart, routePart.widen(schema), context.transforms());
        footprint = Footprint.of(routePart.destination(), shaper.shape());
        rowWriter = RowWriter.of(routePart, shaper, sink.session(), plan.staleFields(footprint));
        encoder = rowWriter.encoder();
        sweeps = plan.maySweep() ? plan.sweeps(footprint) : List.of();
        lookUps = new KeyFile(context.scratch());
        addLookUp = lookUps::add;
        written = sweeps.isEmpty() ? null : new KeyFile(context.scratch());
        Settings settings = routePart.destination().settings();
        batchRows =
                settings.get(Setting.BATCH_SIZE) * (routePart.appends() ? 1 : settings.get(Setting.SNAPSHOT_WRITERS));
        CopyRecord record = plan.record(
                footprint,
                context.transforms().withFunctionIds(routePart.route().mapping(), routePart.columnIdsIn(schema)),
                baseline,
                nested == null ? null : nested.nestedSchema());
        sink.batchQueue().runUnlessDryRun(() -> request.onBegin().accept(record));
        sink.batchQueue().cutAt(this.cut);
        sweep(plan.obstructions(footprint), old -> claimedByOthers());
        CopyRecord previous = plan.previous();
        if (previous == null ? plan.touched() && nested != null : previous.nestedSchema() != null) {
            sink.session().notes(routePart.id(), "", false).clear(commands);
        }
        if (plan.needsMarker()) {
            encoder.copyMarker(cut, commands);
        }
    }

    CopyBatchQueue batchQueue() {
        return sink.batchQueue();
    }

    void add(Row sourceRow) {
        if (nested == null) {
            write(sourceRow);
        } else {
            nested.add(sourceRow, this::write);
        }
    }

    /** Releases the embedded tables at the source. */
    void release() {
        if (nested != null) {
            nested.close();
        }
    }

    private void write(Row sourceRow) {
        Row row = rowWriter.shaper().row(sourceRow, this);
        if (row.isPresent()) {
            encoder.copied(row, cut, ++rows, commands);
            encoder.lookUps(row, addLookUp);
            if (written != null) {
                encoder.places(row, written::add);
            }
        }
        if (++rowsInBatch >= batchRows || commands.byteSize() >= BATCH_BYTES) {
            send();
        }
    }

    void finish() {
        if (nested != null) {
            nested.flush(this::write);
            nested.close();
            if (!cut.equals(Position.START)) {
                boolean sealed = nested.nestedSchema().sealsNotes();
                nested.readNotes(topic -> sink.session().notes(plan.routePart().id(), topic, sealed), this::note);
            }
        }
        if (written != null) {
            send();
            Predicate<byte[]> wasWritten = this::wasWritten;
            sweep(sweeps, place -> place.equals(footprint) ? wasWritten : wasWritten.or(claimedByOthers()));
        }
        // This comes after the sweep, which removes the notes of earlier key conflicts.
        if (lookUps.hasRepeats()) {
            encoder.copiedKeyConflict(commands);
        }
        Progress done = cut.equals(Position.START)
                ? new Progress.Copied(plan.copyId())
                : new Progress.Parked(plan.copyId(), cut);
        sink.batchQueue().put(commands, rowsInBatch, done, true);
    }

    @Override
    public void onBadRow(Row row, BadRowException failure) {
        rowWriter.writeDeadLetter(row, failure, commands);
    }

    private void note(RowNotes notes, byte[] id, byte[] value) {
        notes.set(id, value, commands);
        if (commands.count() >= batchRows || commands.byteSize() >= BATCH_BYTES) {
            send();
        }
    }

    private void sweep(List<Footprint> footprints, Function<Footprint, Predicate<byte[]>> keep) {
        sink.sweep(footprints.stream()
                .map(each -> new OrphanSearch(each, keep.apply(each), this::remove))
                .toList());
    }

    private void remove(List<byte[]> orphans) {
        orphans.forEach(place -> encoder.remove(place, commands));
        send();
    }

    private Predicate<byte[]> claimedByOthers() {
        return SharedKeySpace.claimedByOthers(
                plan.routePart().key(), context.store().all());
    }

    private boolean wasWritten(byte[] key) {
        sink.batchQueue().requireNotCancelled();
        return written != null && written.contains(key);
    }

    private void send() {
        if (commands.count() > 0) {
            sink.batchQueue().put(commands, rowsInBatch, new Progress.Copying(plan.copyId(), ++batches), false);
            commands = new CommandBuffer(Math.min(BATCH_BYTES, commands.byteSize()) * 9 / 8);
            rowsInBatch = 0;
        }
    }
}
