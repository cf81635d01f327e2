package io.millrace.source.postgres.log;

import static io.millrace.source.postgres.catalog.TransactionIds.precedes;

import io.millrace.model.change.Column;
import io.millrace.source.postgres.catalog.PgAttribute;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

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

    /** Returns the numbers of the message's columns, for a change by that transaction. */
    int[] numbers(long transaction) {
        int[] numbers = new int[sentNames.size()];
        // The last column is found first, because each one leaves fewer places for those before it.
        int end = attributes.size();
        boolean endsAtNext = false;
        for (int index = numbers.length - 1; index >= 0; index--) {
            PgAttribute found = find(index, end, endsAtNext, transaction);
            numbers[index] = found == null ? Column.UNKNOWN_ID : found.number();
            endsAtNext = found != null;
            end = found == null ? end - 1 : attributes.indexOf(found);
        }
        return numbers;
    }

    /**
     * @param end the offset among the attributes before which the column must be
     * @param endsAtNext whether the message's next column is known to be at that offset
     */
    private @Nullable PgAttribute find(int index, int end, boolean endsAtNext, long transaction) {
        String name = sentNames.get(index);
        PgAttribute sameName = attributes.stream()
                .filter(attribute -> !attribute.dropped() && attribute.name().equals(name))
                .findFirst()
                .orElse(null);
        if (sameName != null && settled.test(sameName.version())) {
            return sameName;
        }
        List<PgAttribute> candidates = candidates(index, end);
        if (candidates.size() == 1) {
            PgAttribute only = candidates.get(0);
            // A column list, or a column that was generated then, leaves a gap that counting cannot see.
            boolean mayBeAfterGap = endsAtNext
                    ? !attributes.subList(attributes.indexOf(only) + 1, end).stream()
                            .allMatch(PgAttribute::dropped)
                    : sameName != null && sentNames.size() < attributes.size();
            return only.equals(sameName) || !mayBeAfterGap ? only : null;
        }
        if (sameName == null || !candidates.contains(sameName)) {
            return null;
        }
        boolean dropsCameFirst = attributes.stream()
                .filter(PgAttribute::dropped)
                .allMatch(dropped -> precedes(dropped.version(), transaction));
        return dropsCameFirst || precedes(sameName.version(), transaction) ? sameName : null;
    }

    /** Returns the attributes that leave room for the message's other columns, without skipping a live column. */
    private List<PgAttribute> candidates(int index, int end) {
        List<PgAttribute> candidates = new ArrayList<>();
        int liveBefore = 0;
        for (int offset = 0; offset < end && liveBefore <= index; offset++) {
            // A settled column has kept its name, so it would have been found by that name.
            if (offset >= index && !settled.test(attributes.get(offset).version())) {
                candidates.add(attributes.get(offset));
            }
            liveBefore += attributes.get(offset).dropped() ? 0 : 1;
        }
        return candidates;
    }
}
