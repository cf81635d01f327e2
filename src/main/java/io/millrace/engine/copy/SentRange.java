package io.millrace.engine.copy;

import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.source.SortKey;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows that an interrupted copy has sent, which are those up to a key. It finds the changes that concern them. */
public final class SentRange {
    private final SortKey sortKey;
    private final SortKey.Rank bound;
    private final long rows;
    private final Mapping mapping;
    private final TableSchema copied;
    private @Nullable TableSchema logged;
    private List<Integer> keyCells = List.of();

    SentRange(SortKey sortKey, Bookmarks.Bound bound, Mapping mapping, TableSchema copied) {
        this.sortKey = sortKey;
        this.bound = sortKey.rankOf(bound.key()).orElseThrow();
        rows = bound.rows();
        this.mapping = mapping;
        this.copied = copied;
    }

    public long rows() {
        return rows;
    }

    /**
     * Returns what the change does to the range, or null if it lies beyond it. A row that moves across the bound is
     * deleted or inserted.
     *
     * @throws NotResumableException if that is not certain
     */
    public @Nullable Change clip(Change change) {
        if (change.operation() == Operation.TRUNCATE) {
            throw new NotResumableException("the table was truncated");
        }
        adopt(change.schema());
        if (change.operation() != Operation.UPDATE) {
            return contains(change.operation() == Operation.INSERT ? change.after() : change.before()) ? change : null;
        }
        Row old = oldRow(change);
        boolean wasInside = contains(old);
        if (wasInside == contains(change.after())) {
            return wasInside ? change : null;
        }
        return wasInside
                ? as(Operation.DELETE, change, old, Row.NONE)
                : as(Operation.INSERT, change, Row.NONE, change.after());
    }

    @SuppressWarnings("ReferenceEquality") // A schema is one instance per segment, and this runs for each change.
    private void adopt(TableSchema schema) {
        if (schema != logged) {
            if (schema.sourceId() != copied.sourceId()
                    || !schema.columns().containsAll(sortKey.columns())
                    || !usedColumns(schema).equals(usedColumns(copied))) {
                throw new NotResumableException("the log has a change with other columns");
            }
            logged = schema;
            keyCells = sortKey.columns().stream().map(schema.columns()::indexOf).toList();
        }
    }

    /** A document's column is left out, because its type in the journal names the members that capture kept. */
    private List<Column> usedColumns(TableSchema schema) {
        return ColumnMapper.narrow(schema, List.of(mapping)).columns().stream()
                .filter(column -> !column.spreads())
                .toList();
    }

    /** A cell of the sort key that the log left out of the old row is the same as in the new one. */
    private Row oldRow(Change update) {
        return update.before().isPresent()
                ? update.before().filledFrom(update.after().without(cell -> !keyCells.contains(cell)))
                : update.after();
    }

    private boolean contains(Row row) {
        List<String> key = new ArrayList<>(keyCells.size());
        for (int cell : keyCells) {
            if (!row.isPresent() || !row.hasValue(cell)) {
                throw new NotResumableException("the log has a change without the row's key");
            }
            key.add(row.text(cell));
        }
        return !sortKey.rankOf(key)
                .orElseThrow(
                        () -> new NotResumableException("a changed row has a key that only the source can compare"))
                .isAfter(bound);
    }

    private static Change as(Operation operation, Change update, Row before, Row after) {
        return new Change(
                operation, update.schema(), update.position(), update.transaction(), before, after, update.audience());
    }
}
