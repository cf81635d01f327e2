package io.millrace.source.postgres.snapshot;

import io.millrace.source.Baseline;
import io.millrace.source.postgres.catalog.Attribute;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.catalog.Publication;
import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.value.PgType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.json.JsonMapper;

/**
 * What a {@link Baseline} holds.
 *
 * @param published see {@link Publication#stamp}
 * @param horizon for a partitioned table, a transaction before which all had ended at that time
 * @param parts the table and its partitions, by id
 * @param columns by number
 */
record TableState(
        int format,
        long oid,
        long nameVersion,
        String published,
        long horizon,
        Map<Long, Part> parts,
        Map<Integer, ColumnState> columns) {

    private static final int FORMAT = 1;

    static TableState of(Description table, Optional<Publication> publication, long horizon) {
        Relation relation = table.relation();
        Map<Long, Part> parts = new TreeMap<>();
        relation.tree().forEach(part -> parts.put(part.oid(), new Part(part.fileNode(), part.linkVersion())));
        Map<Integer, ColumnState> columns = new TreeMap<>();
        for (int i = 0; i < table.attributes().size(); i++) {
            Attribute attribute = table.attributes().get(i);
            PgType type = table.types().get(i);
            columns.put(attribute.number(), new ColumnState(attribute.type(), attribute.version(), type.labels()));
        }
        return new TableState(
                FORMAT,
                relation.oid(),
                relation.nameVersion(),
                publication.map(found -> found.stamp(relation)).orElse(""),
                // It moves with every transaction, and a baseline that changes has to be stored.
                relation.isPartitioned() ? horizon : 0,
                parts,
                columns);
    }

    static long horizon(Session session) {
        return session.queryOne(
                "SELECT pg_snapshot_xmin(pg_current_snapshot())::xid::text::int8", row -> row.getLong(1));
    }

    /** Empty for another format. */
    static Optional<TableState> parse(Baseline baseline) {
        return JsonMapper.shared().readTree(baseline.text()).path("format").asInt() == FORMAT
                ? Optional.of(JsonMapper.shared().readValue(baseline.text(), TableState.class))
                : Optional.empty();
    }

    String text() {
        return JsonMapper.shared().writeValueAsString(this);
    }

    /** The columns whose values may have changed in every row since then. */
    Set<Integer> rewrittenSince(TableState earlier) {
        boolean storageChanged = earlier.parts.entrySet().stream()
                .anyMatch(part -> !part.getValue().equals(parts.get(part.getKey())));
        return columns.entrySet().stream()
                .filter(column -> {
                    ColumnState old = earlier.columns.get(column.getKey());
                    return old == null || column.getValue().differsFrom(old, storageChanged);
                })
                .map(Map.Entry::getKey)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** @param link the transaction that made it a partition */
    record Part(long fileNode, long link) {}

    /** @param labels see {@link PgType#labels} */
    record ColumnState(long type, long version, List<Integer> labels) {
        /** {@code ALTER TYPE ... USING} may keep the type; it then shows as an altered column in a rewritten table. */
        boolean differsFrom(ColumnState old, boolean storageChanged) {
            return type != old.type || (storageChanged && version != old.version) || !labels.containsAll(old.labels);
        }
    }
}
