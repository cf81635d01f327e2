package io.millrace.engine.copy;

import io.millrace.engine.nested.NestedCopy;
import io.millrace.engine.nested.ParentNotes;
import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.engine.route.RowWriter;
import io.millrace.engine.worker.Pace;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Footprint;
import io.millrace.redis.Progress;
import io.millrace.redis.StaleFields;
import io.millrace.source.Snapshot;
import io.millrace.source.SortKey;
import io.millrace.transform.BadRowException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies one table at a cut for one route, on the copying thread. It queues a stream's marker, and then the rows in
 * numbered batches. A route that follows from now gets no rows, and only its position. The rest of an interrupted
 * copy has no marker, and keeps that copy's record.
 */
final class CopyJob implements RowShaper.BadRowHandler {
    private static final int BATCH_BYTES = 1 << 20;

    private final CopyPlan plan;
    private final CopyRequest request;
    private final Position cut;
    private final RowWriter rowWriter;
    private final Encoder encoder;
    private final @Nullable NestedCopy nested;
    private final Pace pace;
    private final long batchRows;
    private final @Nullable Bookmarks bookmarks;
    private CommandBuffer commands = new CommandBuffer(4096);
    private List<String> lastSentKey = List.of();
    private boolean readsInOrder;
    private Row lastRow = Row.NONE;
    private long rowsRead;
    private int rowsInBatch;
    private long rows;
    private long batches;

    /**
     * Stores the copy's record.
     *
     * @param nested null for an entity without embeds
     */
    CopyJob(
            CopyRequest request,
            Snapshot.TableCopy copy,
            TableSchema schema,
            @Nullable NestedCopy nested,
            PipelineContext context) {
        this.nested = nested;
        this.request = request;
        plan = request.plan();
        RoutePart routePart = plan.routePart();
        boolean hasCut = !copy.cut().equals(Position.START);
        cut = plan.hasRows() || !hasCut
                ? copy.cut()
                : context.syncState().inheritedSlot().startOf(routePart).orElse(copy.cut());
        RowShaper shaper = new RowShaper(routePart, routePart.widen(schema), context.transforms());
        rowWriter = RowWriter.of(routePart, shaper, request.session(), StaleFields.NONE);
        encoder = rowWriter.encoder();
        pace = new Pace(routePart.rowsPerSecond(!plan.reason().isAutomatic()));
        batchRows = pace.step(routePart.destination().settings().get(Setting.BATCH_SIZE));
        Map<String, Integer> columnIds =
                context.transforms().withFunctionIds(routePart.route().mapping(), routePart.columnIdsIn(schema));
        bookmarks = Bookmarks.of(request, copy, schema, columnIds).orElse(null);
        if (request.resumes()) {
            resume(Resumption.of(request, bookmarks, schema, cut, context.source()));
        } else {
            begin(plan.record(
                    Footprint.of(routePart.destination(), shaper.shape()),
                    columnIds,
                    hasCut ? copy.baseline() : null,
                    nested == null ? null : nested.nestedSchema()));
        }
    }

    private void begin(CopyRecord record) {
        batchQueue().runUnlessDryRun(() -> request.onBegin().accept(record));
        batchQueue().cutAt(cut);
        if (plan.dropsNotes(record.nestedSchema())) {
            request.session().notes(plan.routePart().id(), "", false).clear(commands);
        }
        if (plan.needsMarker()) {
            encoder.copyMarker(cut, commands);
        }
    }

    private void resume(Resumption resumption) {
        lastSentKey = resumption.bound().key();
        rowsRead = resumption.bound().rows();
        // Entries are numbered within their cut, and an idle source gives the same cut again.
        rows = rowsRead;
        batches = resumption.atCut().batches();
        batchQueue().resume(resumption);
        batchQueue().cutAt(cut);
    }

    /** Returns the order in which the job needs its rows to go on after an interruption, or null if it never can. */
    @Nullable
    SortKey sortKey() {
        return bookmarks == null ? null : bookmarks.sortKey();
    }

    boolean followsUnfinished() {
        return request.followsUnfinished();
    }

    /** Returns the key after which the job's rows begin, which is empty unless it resumes a copy. */
    List<String> lastSentKey() {
        return lastSentKey;
    }

    void readsInOrderOf(SortKey key) {
        readsInOrder = bookmarks != null && bookmarks.sortKey().columns().equals(key.columns());
    }

    CopyBatchQueue batchQueue() {
        return request.batchQueue();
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
        lastRow = sourceRow;
        rowsRead++;
        if (row.isPresent()) {
            encoder.copied(row, cut, ++rows, commands);
        }
        if (++rowsInBatch % batchRows == 0 || commands.byteSize() >= BATCH_BYTES) {
            send();
        }
    }

    void finish() {
        if (nested != null) {
            nested.flush(this::write);
            nested.close();
            if (!cut.equals(Position.START)) {
                writeNotes(nested);
            }
        }
        Progress done = cut.equals(Position.START)
                ? new Progress.Copied(plan.copyId())
                : new Progress.Parked(plan.copyId(), cut);
        batchQueue().put(commands, rowsInBatch, done, true);
    }

    @Override
    public void onBadRow(Row row, BadRowException failure) {
        rowWriter.writeDeadLetter(row, failure, commands);
    }

    private void writeNotes(NestedCopy tables) {
        RoutePart routePart = plan.routePart();
        boolean sealed = tables.nestedSchema().sealsNotes();
        for (ParentNotes notes : ParentNotes.of(routePart.route().mapping(), tables.nestedSchema())) {
            ParentNotes.Writer writer = notes.writer(request.session().notes(routePart.id(), notes.topic(), sealed));
            tables.read(notes, row -> {
                writer.write(row, commands);
                if (commands.count() >= batchRows || commands.byteSize() >= BATCH_BYTES) {
                    send();
                }
            });
        }
    }

    private void send() {
        if (commands.count() > 0) {
            pace.await(rowsInBatch);
            Progress.Bookmark bookmark =
                    bookmarks != null && readsInOrder ? bookmarks.after(lastRow, rowsRead, cut) : null;
            batchQueue().put(commands, rowsInBatch, new Progress.Copying(plan.copyId(), ++batches, bookmark), false);
            commands = new CommandBuffer(Math.min(BATCH_BYTES, commands.byteSize()) * 9 / 8);
            rowsInBatch = 0;
        }
    }
}
