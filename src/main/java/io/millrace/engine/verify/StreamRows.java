package io.millrace.engine.verify;

import io.millrace.engine.capture.ColumnTracker;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.nested.NestedCopy;
import io.millrace.engine.nested.NestedRoute;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.Pace;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.source.KeyOrder;
import io.millrace.source.Snapshot;
import io.millrace.transform.ColumnMapper;
import io.millrace.util.Polling;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the tables of a verification's streams at one cut, which it takes when the first of them is due. */
final class StreamRows implements AutoCloseable {
    private static final int BATCH_ROWS = 500;
    private static final int BATCH_BYTES = 1 << 20;

    private final PipelineContext context;
    private final boolean withCut;
    private @Nullable Snapshot snapshot;

    StreamRows(PipelineContext context, List<RouteHandle> routes) {
        this.context = context;
        withCut = routes.stream()
                .anyMatch(
                        route -> route.routePart().appends() && route.position().isPresent());
    }

    ComparedRows of(RoutePart routePart) {
        if (snapshot == null) {
            snapshot = context.source().openSnapshot(withCut, delay -> {});
        }
        return new AtCut(routePart, snapshot);
    }

    @Override
    public void close() {
        if (snapshot != null) {
            snapshot.close();
        }
    }

    private void awaitJournal(Position cut) {
        BooleanSupplier hasCut =
                () -> !cut.isAfter(Objects.requireNonNullElse(context.journal().head(), Position.START));
        if (!Polling.await(ComparedRows.JOURNAL_TIMEOUT, hasCut)) {
            throw ComparedRows.tooFarBehind().exception();
        }
    }

    private final class AtCut implements ComparedRows {
        private final RoutePart routePart;
        private final Snapshot tables;
        private final TableSchema schema;
        private final Position cut;
        private final @Nullable NestedCopy nested;

        AtCut(RoutePart routePart, Snapshot tables) {
            this.routePart = routePart;
            this.tables = tables;
            // The table is opened again later, because folding a stream takes longer than an open copy may stay idle.
            try (Snapshot.TableCopy copy = tables.open(routePart.entity().table())) {
                cut = copy.cut();
                TableSchema all = ColumnTracker.schemaFor(List.of(routePart), copy);
                schema = ColumnMapper.narrow(all, List.of(routePart.route().mapping()));
            }
            nested = routePart.embeds() ? new NestedCopy(routePart, schema, tables, context) : null;
        }

        @Override
        public TableSchema schema() {
            return schema;
        }

        @Override
        public Position awaitCut() {
            awaitJournal(cut);
            return cut;
        }

        @Override
        public void watchEmbeds(ChangedRows changed, Position at, boolean reachedCut) {
            if (nested != null) {
                changed.watchEmbeds(
                        NestedRoute.of(routePart, nested.nestedSchema(), context.source(), context.transforms()), at);
            }
        }

        @Override
        public void read(Pace pace, Supplier<Consumer<List<Row>>> consumers) {
            Consumer<List<Row>> consumer = consumers.get();
            try (nested;
                    Snapshot.TableCopy copy = tables.open(routePart.entity().table())) {
                awaitJournal(copy.cut());
                copy.start(schema);
                Supplier<@Nullable Row> rows = nested == null ? copy::next : nested.documentsOf(copy::next);
                KeyOrder.Chunk batch;
                do {
                    batch = KeyOrder.Chunk.upTo(rows, pace.step(BATCH_ROWS), BATCH_BYTES);
                    pace.await(batch.rows().size());
                    consumer.accept(batch.rows());
                } while (!batch.complete());
            }
        }

        /** The journal has had the cut since before the first row. */
        @Override
        public void awaitLog() {}
    }
}
