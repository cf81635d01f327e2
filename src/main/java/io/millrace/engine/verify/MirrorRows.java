package io.millrace.engine.verify;

import io.millrace.engine.copy.LogWatch;
import io.millrace.engine.copy.NotYetException;
import io.millrace.engine.copy.PassTables;
import io.millrace.engine.copy.TableReader;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.nested.NestedRoute;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.Pace;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import io.millrace.source.KeyRange;
import io.millrace.source.TableAlteredException;
import io.millrace.source.TableScan;
import io.millrace.util.Polling;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a mirror's table for a verification in chunks, as its copy does, so that no snapshot is held for long. */
final class MirrorRows implements ComparedRows {
    private static final Problem RECONNECTED = new Problem(
            Problem.Code.SOURCE_BUSY,
            "The connection to the source's log was lost, so the rows read so far cannot be related to it.",
            "Verify again.");

    private final RouteHandle route;
    private final String where;
    private final ThreadFactory threads;
    private final PipelineContext context;
    private final PassTables tables;

    private final LogWatch connection;
    private boolean waitsForDelivery;

    /** @param where the condition on the rows to pass on; empty for all */
    MirrorRows(RouteHandle route, String where, ThreadFactory threads, PipelineContext context) {
        this.where = where;
        this.route = route;
        this.threads = threads;
        this.context = context;
        boolean inLog = route.position().isPresent();
        if (inLog) {
            awaitOpenLog();
        }
        connection = new LogWatch(context.coverage());
        RoutePart routePart = route.routePart();
        tables = PassTables.describe(routePart, context.source().scan(routePart.tables(), inLog), context);
    }

    @Override
    public TableSchema schema() {
        return tables.schema();
    }

    @Override
    public Position awaitCut() {
        Position cut = journalPosition();
        for (TableScan scan : tables.scans()) {
            TableScan.Writers writers = scan.presentWriters();
            if (!Polling.await(JOURNAL_TIMEOUT, () -> writers.remaining().isEmpty())) {
                throw writers.remaining().orElseGet(ComparedRows::tooFarBehind).exception();
            }
        }
        return cut;
    }

    /**
     * The log does not say which document an embedded row has left. A document that was read after such a change can
     * therefore be judged only once Redis has that change too.
     */
    @Override
    public void watchEmbeds(ChangedRows changed, Position cut, boolean reachedCut) {
        NestedRoute nested = tables.nestedRoute();
        if (nested != null) {
            waitsForDelivery = tables.inLog() && reachedCut && route.isFollowing();
            changed.watchEmbeds(nested, waitsForDelivery ? cut : new Position(Integer.MAX_VALUE, 0, 0));
        }
    }

    @Override
    public void read(Pace pace, Supplier<Consumer<List<Row>>> consumers) {
        new TableReader(tables.ownRows(), pace, threads, context).read(KeyRange.ALL, new TableReader.Consumers() {
            @Override
            public Consumer<List<Row>> forThread() {
                return feeding(consumers.get());
            }

            @Override
            public boolean shouldPause() {
                return false;
            }
        });
    }

    /** Throws if the columns have changed since the copy, which the table watch notices only at its next poll. */
    void requireColumnsOfCopy() {
        if (!route.fits(tables)) {
            throw new TableAlteredException(schema().name());
        }
    }

    /** Returns the name of the order that ranges belong to, which is empty if the table can only be read in one piece. */
    String orderName() {
        return readerAlone(new Pace(0)).orderName();
    }

    /** Reads a range on the calling thread, one chunk at a time, until the consumers pause. */
    void readAlone(KeyRange range, Pace pace, TableReader.Consumers consumers) {
        readerAlone(pace).read(range, new TableReader.Consumers() {
            @Override
            public Consumer<List<Row>> forThread() {
                return feeding(consumers.forThread());
            }

            @Override
            public void reached(@Nullable String bound, long rows) {
                consumers.reached(bound, rows);
            }

            @Override
            public boolean shouldPause() {
                return consumers.shouldPause();
            }
        });
    }

    private TableReader readerAlone(Pace pace) {
        TableReader.Selection all = tables.ownRows();
        return new TableReader(
                new TableReader.Selection(all.scan(), all.projection(), all.key(), 1, all.beforeOnePiece()),
                pace,
                threads,
                context);
    }

    /** Returns a consumer of the table's chunks, for one thread, that passes on the selected rows or their documents. */
    private Consumer<List<Row>> feeding(Consumer<List<Row>> consumer) {
        NestedRoute nested = tables.nestedRoute();
        Predicate<Row> selected =
                where.isEmpty() ? row -> true : context.transforms().selector(where, tables.schema());
        return chunk -> {
            List<Row> rows = chunk.stream().filter(selected).toList();
            if (nested == null || rows.isEmpty()) {
                consumer.accept(rows);
            } else {
                passDocuments(rows, nested, consumer);
            }
        };
    }

    private void passDocuments(List<Row> roots, NestedRoute nested, Consumer<List<Row>> consumer) {
        for (int done = 0; done < roots.size(); ) {
            List<Row> documents = nested.documentsOfFirst(roots.subList(done, roots.size()));
            if (waitsForDelivery && !route.awaitPosition(journalPosition(), DELIVERY_TIMEOUT)) {
                throw ComparedRows.tooFarBehind().exception();
            }
            consumer.accept(documents);
            done += documents.size();
        }
    }

    @Override
    public void awaitLog() {
        journalPosition();
        tables.own().requireSameLineage();
    }

    private Position journalPosition() {
        try {
            return connection.await(tables.own().position(), JOURNAL_TIMEOUT);
        } catch (NotYetException interrupted) {
            throw (interrupted.reason() == null ? RECONNECTED : ComparedRows.tooFarBehind()).exception(interrupted);
        }
    }

    private void awaitOpenLog() {
        if (!Polling.await(JOURNAL_TIMEOUT, () -> context.coverage().readMark() != null)) {
            throw ComparedRows.tooFarBehind().exception();
        }
    }
}
