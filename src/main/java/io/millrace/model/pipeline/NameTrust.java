package io.millrace.model.pipeline;

import io.millrace.model.change.Column;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Says which older changes a stream may deliver under their own column names, although the {@link ColumnTrace} cannot
 * connect them to the table as it is now.
 *
 * @param requested whether a stream has waited for the user since the entity was last saved
 * @param untilMillis when the user last answered a doubt by saving, which covers the changes committed before then
 * @param formerTables the tables that were traced before the table was made again, oldest first
 */
public record NameTrust(boolean requested, long untilMillis, List<FormerTable> formerTables) {
    static final NameTrust NONE = new NameTrust(false, Long.MIN_VALUE, List.of());

    private static final int MAX_FORMER_TABLES = 8;

    public record FormerTable(long id, Set<Integer> excludedIds) {}

    NameTrust requesting() {
        return new NameTrust(true, untilMillis, formerTables);
    }

    NameTrust grantedAt(long millis) {
        return new NameTrust(false, millis, formerTables);
    }

    NameTrust with(FormerTable table) {
        return new NameTrust(
                requested,
                untilMillis,
                Stream.concat(formerTables.stream(), Stream.of(table))
                        .skip(Math.max(0, formerTables.size() + 1 - MAX_FORMER_TABLES))
                        .toList());
    }

    boolean knows(long tableId) {
        return formerTables.stream().anyMatch(table -> table.id() == tableId);
    }

    /** Returns whether the column was excluded from that former table, whatever name it has in a change. */
    boolean excludes(Column column, long tableId) {
        return formerTables.stream()
                .anyMatch(table -> table.id() == tableId && table.excludedIds().contains(column.id()));
    }
}
