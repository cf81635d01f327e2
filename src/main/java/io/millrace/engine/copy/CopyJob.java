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
import io.millrace.redis.Progress;
import io.millrace.redis.RowNotes;
import io.millrace.source.Baseline;
import io.millrace.transform.BadRowException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One route's share of a table copy, on the copying thread: the marker, the rows in numbered batches, then the sweep. */
final class CopyJob implements RowShaper.Aside {
    private static final int BATCH_BYTES = 1 << 20;

    private final PipelineContext parts;
    private final CopyPlan order;
    private final BatchSink outlet;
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
     * @param baseline null if the copy has no cut
     * @param nested null for an entity without embeds
     */
    CopyJob(
            CopyRequest request,
            TableSchema schema,
            Position cut,
            @Nullable Baseline baseline,
            @Nullable NestedCopy nested,
            PipelineContext parts) {
        this.nested = nested;
        this.parts = parts;
        order = request.order();
        outlet = request.outlet();
        RoutePart routePart = order.routePart();
        this.cut = order.hasRows() || cut.equals(Position.START)
                ? cut
                : parts.syncState().inheritedSlot().startOf(routePart).orElse(cut);
        RowShaper shaper = new RowShaper(routePart, routePart.widen(schema), parts.transforms());
        footprint = Footprint.of(routePart.destination(), shaper.shape());
        rowWriter = RowWriter.of(routePart, shaper, outlet.session(), order.staleFields(footprint));
        encoder = rowWriter.encoder();
        sweeps = order.maySweep() ? order.sweeps(footprint) : List.of();
        lookUps = new KeyFile(parts.scratch());
        addLookUp = lookUps::add;
        written = sweeps.isEmpty() ? null : new KeyFile(parts.scratch());
        Settings settings = routePart.destination().settings();
        batchRows =
                settings.get(Setting.BATCH_SIZE) * (routePart.appends() ? 1 : settings.get(Setting.SNAPSHOT_WRITERS));
        CopyRecord record = order.record(
                footprint,
                parts.transforms().withFunctionIds(routePart.route().mapping(), routePart.columnIdsIn(schema)),
                baseline,
                nested == null ? null : nested.nestedSchema());
        outlet.batchQueue().whileWanted(() -> parts.syncState().save(routePart.key(), record));
        outlet.batchQueue().cutAt(this.cut);
        order.obstructions(footprint).forEach(old -> sweep(old, claimedByOthers()));
        CopyRecord previous = order.previous();
        if (previous == null ? order.touched() && nested != null : previous.nestedSchema() != null) {
            outlet.session().notes(routePart.id(), "", false).clear(commands);
        }
        if (order.needsMarker()) {
            encoder.copyMarker(cut, commands);
        }
    }

    CopyBatchQueue batchQueue() {
        return outlet.batchQueue();
    }

    void add(Row sourceRow) {
        if (nested == null) {
            write(sourceRow);
        } else {
            nested.add(sourceRow, this::write);
        }
    }

    /** Lets go of the embedded tables. */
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
                nested.readNotes(
                        topic -> outlet.session().notes(order.routePart().id(), topic, sealed), this::note);
            }
        }
        if (written != null) {
            send();
            Predicate<byte[]> wasWritten = this::wasWritten;
            for (Footprint place : sweeps) {
                sweep(place, place.equals(footprint) ? wasWritten : wasWritten.or(claimedByOthers()));
            }
        }
        // After the sweep, which removes the notes of earlier clashes.
        if (lookUps.hasRepeats()) {
            encoder.copiedKeyConflict(commands);
        }
        Progress done = cut.equals(Position.START)
                ? new Progress.Copied(order.copyId())
                : new Progress.Parked(order.copyId(), cut);
        outlet.batchQueue().put(commands, rowsInBatch, done, true);
    }

    @Override
    public void put(Row row, BadRowException failure) {
        rowWriter.putAside(row, failure, commands);
    }

    private void note(RowNotes notes, byte[] id, byte[] value) {
        notes.set(id, value, commands);
        if (commands.count() >= batchRows || commands.byteSize() >= BATCH_BYTES) {
            send();
        }
    }

    private void sweep(Footprint where, Predicate<byte[]> keep) {
        outlet.sweep(where, keep, orphans -> {
            orphans.forEach(place -> encoder.remove(place, commands));
            send();
        });
    }

    private Predicate<byte[]> claimedByOthers() {
        return SharedKeySpace.claimedByOthers(
                order.routePart().key(), parts.store().all());
    }

    private boolean wasWritten(byte[] key) {
        outlet.batchQueue().requireWanted();
        return written != null && written.contains(key);
    }

    private void send() {
        if (commands.count() > 0) {
            outlet.batchQueue().put(commands, rowsInBatch, new Progress.Copying(order.copyId(), ++batches), false);
            commands = new CommandBuffer(Math.min(BATCH_BYTES, commands.byteSize()) * 9 / 8);
            rowsInBatch = 0;
        }
    }
}
