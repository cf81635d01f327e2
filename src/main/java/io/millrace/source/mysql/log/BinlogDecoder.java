package io.millrace.source.mysql.log;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.mysql.binlog.BinlogEvent;
import io.millrace.source.mysql.binlog.LoggedStatement;
import io.millrace.source.mysql.binlog.RowsEvent;
import io.millrace.source.mysql.binlog.TableMap;
import io.millrace.source.mysql.catalog.Cascade;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.flavor.Gtids;
import io.millrace.source.mysql.value.CharacterSets;
import io.millrace.source.mysql.value.TableLayout;
import io.millrace.source.mysql.value.UnknownLabelException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Turns events into changes. Rows are counted in every table, wanted or not, so that a change has the same position
 * whatever the entities are and however a replica has cut the rows into events. No event is passed over unless it is
 * known to be harmless.
 */
final class BinlogDecoder {
    /** Stop, rotate, a statement's context, heartbeats, lists of GTIDs, cluster views, encryption. */
    private static final Set<Integer> HARMLESS =
            Set.of(3, 4, 5, 9, 11, 13, 14, 17, 27, 28, 29, 35, 36, 37, 41, 160, 161, 163, 164);

    private static final int MOST_PREPARED = 10_000;
    private static final String XA = "was changed by an XA transaction, whose rows are logged before they count.";

    private final MysqlLog binlog;
    private final BinlogCursor progress;
    private final MappedTables tables;
    private final UnloggedChangeDetector unlogged;
    private final CharacterSets characterSets;
    private final BinlogLookAhead lookAhead;
    private final Set<TableName> touched = new HashSet<>();
    private final Map<String, Set<TableName>> prepared = new HashMap<>();
    private Transaction transaction = new Transaction("", 0);
    private Row.Builder builder = new Row.Builder();
    private boolean standalone;
    private boolean xa;

    /** When the file was made whose header is being read; 0 after the header. */
    private long fileSeconds;

    BinlogDecoder(
            MysqlLog binlog,
            BinlogCursor progress,
            MappedTables tables,
            CharacterSets characterSets,
            BinlogLookAhead lookAhead) {
        this.binlog = binlog;
        this.progress = progress;
        this.tables = tables;
        this.characterSets = characterSets;
        this.lookAhead = lookAhead;
        unlogged = new UnloggedChangeDetector(binlog.memory(), binlog::followed);
    }

    void decode(BinlogEvent event, Interest interest, Consumer<Change> changes) {
        switch (event.type()) {
            case BinlogEvent.TABLE_MAP -> tables.put(event);
            case BinlogEvent.FORMAT_DESCRIPTION -> fileSeconds = event.seconds();
            case BinlogEvent.XID -> progress.end();
            case BinlogEvent.XA_PREPARE -> prepare(event);
            case BinlogEvent.QUERY, BinlogEvent.COMPRESSED_QUERY, BinlogEvent.EXECUTE_LOAD_QUERY ->
                statement(LoggedStatement.of(event, characterSets), interest, changes);
            default -> other(event, interest, changes);
        }
    }

    private void other(BinlogEvent event, Interest interest, Consumer<Change> changes) {
        Operation operation = RowsEvent.operationOf(event.type());
        if (operation != null) {
            rows(event, operation, interest, changes);
            return;
        }
        Gtids beforeFile = fileSeconds == 0 ? null : binlog.beforeFile(event);
        if (beforeFile != null) {
            progress.beginFile(fileSeconds, beforeFile.count());
            fileSeconds = 0;
        }
        Flavor.Begin begin = binlog.flavor().begin(event);
        if (begin != null) {
            progress.begin(begin.gtid());
            transaction = new Transaction(begin.gtid().toString(), begin.commitMillis());
            standalone = begin.standalone();
            xa = begin.xa();
            touched.clear();
            tables.trim();
        } else if (!isHarmless(event)) {
            boolean inTransaction = progress.isInTransaction();
            unlogged.unknownEvent(event.type(), inTransaction, inTransaction ? progress.here() : progress.nextStray());
            if (event.type() == BinlogEvent.COMPRESSED_TRANSACTION) {
                progress.end();
            }
        }
    }

    /** A transaction without a GTID has no position, although the server flags its first event as ignorable. */
    private static boolean isHarmless(BinlogEvent event) {
        return HARMLESS.contains(event.type()) || (event.ignorable() && event.type() != BinlogEvent.ANONYMOUS_GTID);
    }

    private MappedTable tableOf(long id, Interest interest) {
        return tables.of(id, progress.number(), interest, binlog.followed());
    }

    private void rows(BinlogEvent event, Operation operation, Interest interest, Consumer<Change> changes) {
        long tableId = TableMap.idIn(event);
        MappedTable table = tableOf(tableId, interest);
        touched.add(table.name());
        if (event.type() == RowsEvent.PARTIAL_UPDATE || table.storage().isEmpty()) {
            skip(
                    table,
                    operation,
                    table.storage().isEmpty()
                            ? "has a column that cannot be read from the binlog."
                            : "was changed by a session whose binlog_row_value_options is PARTIAL_JSON.");
            return;
        }
        RowsEvent rows = new RowsEvent(event, table.storage(), binlog.rowLimit(), table::wants);
        boolean readable = false;
        if (xa) {
            noteCascades(table, operation);
        } else if (!rows.isFull()) {
            skip(table, operation, "was changed by a session whose binlog_row_image is not FULL.");
        } else if (!table.isKnown()) {
            skip(
                    table,
                    operation,
                    "has rows in the binlog whose columns cannot be known, since binlog_row_metadata is not FULL.");
        } else {
            readable = true;
        }
        while (rows.next()) {
            Position position = progress.nextRow();
            while (readable) {
                try {
                    row(rows, operation, table, position, changes);
                    break;
                } catch (UnknownLabelException unknown) {
                    builder = new Row.Builder();
                    readable = learn(table, operation, unknown);
                    table = tableOf(tableId, interest);
                }
            }
        }
    }

    /** Returns whether the label is now known. */
    private boolean learn(MappedTable table, Operation operation, UnknownLabelException unknown) {
        FollowedTables followed = binlog.followed();
        TableName name = followed.nameCase().fold(table.name());
        if (binlog.layouts().learn(name, unknown, progress.number(), followed, this::changesLater)) {
            tables.layoutsChanged();
            return true;
        }
        skip(
                table,
                operation,
                "has a row whose label in " + unknown.column().name()
                        + " the server does not show in full, since binlog_row_metadata is not FULL.");
        return false;
    }

    private void row(
            RowsEvent rows, Operation operation, MappedTable table, Position position, Consumer<Change> changes) {
        List<Cascade> cascades = table.cascades();
        for (int i = 0; i < cascades.size(); i++) {
            if (MappedTable.mayTrigger(operation, cascades.get(i))
                    && (operation == Operation.DELETE || table.movesKeyOf(i, rows))) {
                unlogged.cascaded(cascades.get(i), position);
            }
        }
        if (table.isWanted() && progress.isNew(position)) {
            Row before = operation == Operation.INSERT ? Row.NONE : table.row(rows.before(), builder);
            Row after = operation == Operation.DELETE ? Row.NONE : table.row(rows.after(), builder);
            changes.accept(new Change(operation, table.schema(), position, transaction, before, after));
        }
    }

    private void skip(MappedTable table, Operation operation, String how) {
        unlogged.missed(table.name(), how, progress.here());
        noteCascades(table, operation);
    }

    private void noteCascades(MappedTable table, Operation operation) {
        for (Cascade cascade : table.cascades()) {
            if (MappedTable.mayTrigger(operation, cascade)) {
                touched.add(cascade.child());
                unlogged.cascaded(cascade, progress.here());
            }
        }
    }

    private void statement(LoggedStatement statement, Interest interest, Consumer<Change> changes) {
        LoggedStatement.Kind kind = statement.kind();
        switch (kind) {
            case BEGIN, XA_START -> {
                standalone = false;
                xa = kind == LoggedStatement.Kind.XA_START;
            }
            case ROLLBACK, ROLLBACK_TO_SAVEPOINT ->
                unlogged.missed(touched::contains, "has changes in the binlog that were rolled back.", progress.here());
            case XA_END -> {
                if (prepared.size() < MOST_PREPARED) {
                    prepared.put(statement.xid(), Set.copyOf(touched));
                }
            }
            case XA_COMMIT -> {
                Set<TableName> changed = prepared.remove(statement.xid());
                unlogged.missed(table -> changed == null || changed.contains(table), XA, progress.here());
            }
            case XA_ROLLBACK -> prepared.remove(statement.xid());
            case WRITE -> unlogged.wrote(statement, progress.here());
            case TRUNCATE -> truncate(binlog.followed().spelled(statement.subject()), interest, changes);
            case ALTER -> {
                unlogged.altered(statement, progress.here());
                changeLayouts(statement);
            }
            case CREATE_TABLE -> changeLayouts(statement);
            case REPLACE_TABLES -> replaced(statement, statement::mentions);
            case DROP_SCHEMA -> replaced(statement, table -> statement.mentionsSchema(table.schema()));
            case COMMIT, OTHER -> {}
        }
        if (standalone || kind.endsTransaction()) {
            progress.end();
        }
    }

    /** MySQL logs a commit in one phase as a prepare with a flag. */
    private void prepare(BinlogEvent event) {
        if (event.body().get(0) != 0) {
            unlogged.missed(touched::contains, XA, progress.here());
        }
        progress.end();
    }

    private void truncate(TableName table, Interest interest, Consumer<Change> changes) {
        Position position = progress.nextRow();
        TableLayout layout = binlog.layouts()
                .of(binlog.followed().nameCase().fold(table))
                .at(progress.number())
                .layout();
        if (!layout.known() || !binlog.followed().tables().contains(table)) {
            unlogged.unwritten(table::equals, "was truncated.", position);
            return;
        }
        TableSchema schema = MappedTable.wanted(table, layout.attributes(), layout, interest);
        if (!schema.columns().isEmpty() && progress.isNew(position)) {
            changes.accept(new Change(Operation.TRUNCATE, schema, position, transaction, Row.NONE, Row.NONE));
        }
    }

    private void replaced(LoggedStatement statement, Predicate<TableName> which) {
        unlogged.unwritten(which, "was dropped, renamed or replaced.", progress.here());
        changeLayouts(statement);
    }

    private void changeLayouts(LoggedStatement statement) {
        Set<TableName> misread = binlog.layouts()
                .apply(
                        statement,
                        progress.number(),
                        binlog.followed(),
                        () -> binlog.awaitVisible(transaction),
                        this::changesLater);
        unlogged.missed(
                misread::contains, "had other columns than its statements in the binlog suggested.", progress.here());
        tables.layoutsChanged();
    }

    private boolean changesLater(TableName table) {
        return lookAhead.findsChangeOf(table, binlog.flavor().parse(progress.gtids()));
    }
}
