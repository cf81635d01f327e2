package io.millrace.service.validation;

import io.millrace.model.change.Column;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.problem.Refusal;
import io.millrace.source.EmbeddingSource.Relationships;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** Decides on which columns an embed joins: those that the user names, or else the one foreign key between the tables. */
record JoinResolver(Side parent, Side child) {

    /** Returns the joins in the order of the outer table's columns, so that the same join is always the same list. */
    List<Embed.Join> choose(Map<String, String> named) {
        List<Embed.Join> joins = new ArrayList<>();
        (named.isEmpty() ? foreignKey() : named)
                .forEach((outer, inner) ->
                        joins.add(new Embed.Join(parent.column("on", outer), child.column("on", inner))));
        joins.sort(Comparator.comparing(join -> parent.table().columns().indexOf(join.parent())));
        return joins;
    }

    boolean matchesAtMostOne(List<Embed.Join> joins) {
        Set<String> columns = joins.stream().map(join -> join.child().name()).collect(Collectors.toSet());
        return child.relationships().uniqueColumns().stream().anyMatch(columns::containsAll);
    }

    private Map<String, String> foreignKey() {
        Set<Map<String, String>> ways = new LinkedHashSet<>();
        parent.keysTo(child).forEach(key -> ways.add(pairs(key.columns(), key.targetColumns())));
        child.keysTo(parent).forEach(key -> ways.add(pairs(key.targetColumns(), key.columns())));
        if (ways.size() == 1) {
            return ways.iterator().next();
        }
        String tables = parent.table().name() + " and " + child.table().name();
        throw ways.isEmpty()
                ? Refusal.invalid(
                        "No foreign key joins " + tables + ".",
                        "Name the columns: \"on\": {\"<column of "
                                + parent.table().name().name() + ">\": \"<column of "
                                + child.table().name().name() + ">\"}.")
                : Refusal.invalid(
                        "Foreign keys join " + tables + " in " + ways.size() + " ways.",
                        "Set 'on' to " + ways.stream().map(JoinResolver::json).collect(Collectors.joining(" or "))
                                + ".");
    }

    private static Map<String, String> pairs(List<String> outer, List<String> inner) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (int i = 0; i < outer.size(); i++) {
            pairs.put(outer.get(i), inner.get(i));
        }
        return pairs;
    }

    private static String json(Map<String, String> way) {
        return JsonMapper.shared().writeValueAsString(way);
    }

    record Side(TableSchema table, Relationships relationships) {
        /** @param field the part of the request that names it */
        Column column(String field, String name) {
            return table.column(name).orElseThrow(() -> ColumnResolver.unknown(field, name, table));
        }

        private Stream<Relationships.ForeignKey> keysTo(Side other) {
            return relationships.foreignKeys().stream()
                    .filter(key -> key.target().equals(other.table.name()));
        }
    }
}
