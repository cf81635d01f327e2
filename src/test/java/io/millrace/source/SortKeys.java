package io.millrace.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Holds a table's {@link SortKey} against the order in which its server gives the rows. */
public record SortKeys(Source source, TableName table) {
    /** Requires that the ranks rise with the rows, and that a read after each ranked key gives exactly the later rows. */
    public void assertAgreesWithServer(int rankedRows) {
        SortKey sortKey = find().orElseThrow();
        List<List<String>> keys = keysAfter(sortKey, List.of());
        List<SortKey.Rank> ranks = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            Optional<SortKey.Rank> rank = sortKey.rankOf(keys.get(i));
            if (rank.isPresent()) {
                assertThat(ranks).as("the ranks before " + keys.get(i)).allMatch(rank.get()::isAfter);
                assertThat(keysAfter(sortKey, keys.get(i))).isEqualTo(keys.subList(i + 1, keys.size()));
                ranks.add(rank.get());
            }
        }
        assertThat(ranks).as("the ranks of " + keys).hasSize(rankedRows);
    }

    public Optional<SortKey> find() {
        try (Snapshot snapshot = source.openSnapshot(false, waiting -> {});
                Snapshot.TableCopy copy = snapshot.open(table)) {
            return copy.sortKeyWithin(copy.table().schema().columns());
        }
    }

    private List<List<String>> keysAfter(SortKey sortKey, List<String> bound) {
        try (Snapshot snapshot = source.openSnapshot(false, waiting -> {});
                Snapshot.TableCopy copy = snapshot.open(table)) {
            List<Column> columns = copy.table().schema().columns();
            copy.startInOrder(copy.table().schema(), sortKey, bound);
            List<List<String>> keys = new ArrayList<>();
            for (Row row = copy.next(); row != null; row = copy.next()) {
                keys.add(sortKey.columns().stream()
                        .map(columns::indexOf)
                        .map(row::text)
                        .toList());
            }
            return keys;
        }
    }
}
