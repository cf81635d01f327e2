package io.millrace.source.postgres.log;

import io.millrace.model.change.Column;
import io.millrace.model.change.TableSchema;
import io.millrace.source.ChangeLog.Interest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps one table's {@link TupleReader} for as long as its columns and the caller's interest stay the same. */
final class LoggedTable {
    private final TupleLayout.Resolver resolver;
    private RelationMessage relation;
    private TupleLayout.@Nullable ByTransaction resolved;
    private @Nullable TupleLayout layout;
    private boolean allIdsKnown;
    private long resolvedTransaction;
    private @Nullable Interest readerInterest;
    private @Nullable TupleReader reader;
    private List<Column> deferrableKey = List.of();

    LoggedTable(RelationMessage relation, TupleLayout.Resolver resolver) {
        this.relation = relation;
        this.resolver = resolver;
    }

    /** Even an identical message discards the layout, because a column may have been dropped and added again. */
    void describe(RelationMessage message) {
        relation = message;
        resolved = null;
    }

    /** Returns the deferrable key as of the latest {@link #reader} call, or an empty list if no entity uses it. */
    List<Column> deferrableKey() {
        return deferrableKey;
    }

    // An unchanged interest is the same instance, so identity is enough.
    @SuppressWarnings("ReferenceEquality")
    TupleReader reader(Interest interest, long transaction) {
        TupleLayout current = layout;
        if (resolved == null || current == null || (!allIdsKnown && resolvedTransaction != transaction)) {
            // The layout is resolved lazily, since the log also describes partitions, under whose names no change
            // comes.
            resolved = resolved == null ? resolver.resolve(relation, transaction) : resolved;
            current = resolved.forTransaction(transaction);
            resolvedTransaction = transaction;
            allIdsKnown = current.hasAllColumnIds();
            if (!current.equals(layout)) {
                layout = current;
                readerInterest = null;
            }
        }
        if (reader == null || readerInterest != interest) {
            TableSchema whole = current.schema();
            TableSchema wanted = interest.narrow(whole);
            reader = new TupleReader(
                    current, reader != null && reader.schema().equals(wanted) ? reader.schema() : wanted);
            deferrableKey = interest.isKeyedBy(whole, current.deferrableKey()) ? current.deferrableKey() : List.of();
            readerInterest = interest;
        }
        return reader;
    }
}
