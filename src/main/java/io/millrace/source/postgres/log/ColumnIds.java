package io.millrace.source.postgres.log;

import static io.millrace.source.postgres.catalog.TransactionIds.precedes;

import io.millrace.model.change.Column;
import io.millrace.source.postgres.catalog.PgAttribute;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * Finds the {@code attnum} of the columns in a relation message. The message has only names, and the table may have
 * been altered since it was logged.
 *
 * <p>Columns keep their order and are only added at the end. So the message's columns are the first few of the present
 * ones, with some between them that have since been dropped. If that leaves several candidates, the names and the time
 * of each column's last change decide. If those do not, the number stays unknown.
 */
final class ColumnIds {
    private final List<String> sentNames;
    private final List<PgAttribute> attributes;
    private final LongPredicate settled;

    /** @param settled tests whether a transaction ended before every change that the slot can still send */
    ColumnIds(List<String> sentNames, List<PgAttribute> catalogue, LongPredicate settled) {
        this.sentNames = sentNames;
        this.settled = settled;
        attributes = catalogue.stream()
                .filter(attribute -> attribute.dropped()
                        ? !settled.test(attribute.version())
                        : !attribute.generated() || sentNames.contains(attribute.name()))
                .toList();
    }

    /** Returns the number of the message's column at that index, for a change by that transaction. */
    int of(int index, long transaction) {
        String name = sentNames.get(index);
        PgAttribute sameName = attributes.stream()
                .filter(attribute -> !attribute.dropped() && attribute.name().equals(name))
                .findFirst()
                .orElse(null);
        if (sameName != null && settled.test(sameName.version())) {
            return sameName.number();
        }
        List<PgAttribute> candidates = candidates(index);
        if (candidates.size() == 1) {
            PgAttribute only = candidates.get(0);
            // A column list, or a column that was generated then, leaves a gap that counting cannot see.
            boolean mayHaveGap = sentNames.size() < attributes.size();
            return sameName == null || only.equals(sameName) || !mayHaveGap ? only.number() : Column.UNKNOWN_ID;
        }
        if (sameName == null || !candidates.contains(sameName)) {
            return Column.UNKNOWN_ID;
        }
        boolean dropsCameFirst = attributes.stream()
                .filter(PgAttribute::dropped)
                .allMatch(dropped -> precedes(dropped.version(), transaction));
        return dropsCameFirst || precedes(sameName.version(), transaction) ? sameName.number() : Column.UNKNOWN_ID;
    }

    /** Returns the attributes that leave room for the message's other columns, without skipping a live column. */
    private List<PgAttribute> candidates(int index) {
        List<PgAttribute> candidates = new ArrayList<>();
        int liveBefore = 0;
        for (int offset = 0; offset <= index + attributes.size() - sentNames.size() && liveBefore <= index; offset++) {
            // A settled column has kept its name, so it would have been found by that name.
            if (offset >= index && !settled.test(attributes.get(offset).version())) {
                candidates.add(attributes.get(offset));
            }
            liveBefore += attributes.get(offset).dropped() ? 0 : 1;
        }
        return candidates;
    }
}
