package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A unique key whose values Millrace compares as the database does, so that it can tell on which side of a bound a
 * change lies. A key is given as the texts of its columns.
 *
 * @param rankings one for each column
 */
public record SortKey(List<Column> columns, List<Ranking> rankings) {
    /** Returns the table's first unique key that lies within those columns, and whose columns all have a ranking. */
    public static Optional<SortKey> within(
            Table table, Collection<Column> key, Function<Column, Optional<Ranking>> rankingOf) {
        return table.uniqueKeys().stream()
                .filter(key::containsAll)
                .map(unique -> new SortKey(
                        unique,
                        unique.stream()
                                .flatMap(column -> rankingOf.apply(column).stream())
                                .toList()))
                .filter(found -> found.rankings().size() == found.columns().size())
                .findFirst();
    }

    /** Returns nothing if one of the values has no rank. */
    public Optional<Rank> rankOf(List<String> key) {
        List<BigInteger> ranks = new ArrayList<>(rankings.size());
        for (int i = 0; i < rankings.size(); i++) {
            rankings.get(i).rankOf(key.get(i)).ifPresent(ranks::add);
        }
        return ranks.size() == rankings.size() ? Optional.of(new Rank(ranks)) : Optional.empty();
    }

    /** Where a key stands in the order. */
    public record Rank(List<BigInteger> columns) {
        public boolean isAfter(Rank other) {
            for (int i = 0; i < columns.size(); i++) {
                int order = columns.get(i).compareTo(other.columns.get(i));
                if (order != 0) {
                    return order > 0;
                }
            }
            return false;
        }
    }
}
