package io.millrace.source.binlog.log;

import io.millrace.change.TableName;
import io.millrace.source.binlog.catalog.Cascade;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The tables that the pipeline wants, and the foreign keys that can change them. */
public record Followed(Set<TableName> tables, Set<Cascade> cascades) {
    static final Followed NONE = new Followed(Set.of(), Set.of());

    /** With the tables whose updates have to be looked into. */
    Set<TableName> described() {
        Set<TableName> all = new HashSet<>(tables);
        cascades.stream()
                .filter(cascade -> !cascade.onUpdateOf().isEmpty())
                .forEach(cascade -> all.add(cascade.ancestor()));
        return all;
    }

    List<Cascade> cascadesFrom(TableName ancestor) {
        return cascades.stream()
                .filter(cascade -> cascade.ancestor().equals(ancestor))
                .toList();
    }
}
