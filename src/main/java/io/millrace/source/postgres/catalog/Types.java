package io.millrace.source.postgres.catalog;

import io.millrace.change.DataType;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.value.PgType;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Resolves type ids through domains and arrays. */
public final class Types {
    private static final String QUERY = """
            WITH RECURSIVE wanted(oid) AS (
                SELECT unnest(?::int8[])::oid
              UNION
                SELECT CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END
                FROM wanted w JOIN pg_type t ON t.oid = w.oid)
            SELECT t.oid, t.typbasetype, t.typdelim,
                   CASE WHEN t.typoutput = 'array_out'::regproc THEN t.typelem END AS element,
                   CASE WHEN n.nspname = 'pg_catalog' THEN format_type(t.oid, NULL) ELSE t.typname END AS name,
                   format('%I.%I', n.nspname, t.typname) AS qualified,
                   CASE WHEN EXISTS (SELECT FROM pg_operator WHERE oprname = '=' AND oprleft = t.oid
                                     AND oprright = t.oid AND oprnamespace = n.oid)
                        THEN format('OPERATOR(%I.=)', n.nspname) ELSE '=' END AS equality,
                   t.typname = 'hstore' AND t.typtype = 'b' AS hstore,
                   ARRAY(SELECT hashtext(oid::text || enumlabel::text) FROM pg_enum WHERE enumtypid = t.oid ORDER BY oid) AS labels
            FROM wanted w JOIN pg_type t ON t.oid = w.oid JOIN pg_namespace n ON n.oid = t.typnamespace
            """;

    private final Map<Long, Entry> entries;
    private final Map<Long, PgType> resolved = new HashMap<>();

    private Types(Map<Long, Entry> entries) {
        this.entries = entries;
    }

    public static Types read(Session session, Collection<Long> oids) {
        return new Types(session
                .query(
                        QUERY,
                        row -> new Entry(
                                row.getLong("oid"),
                                row.getLong("typbasetype"),
                                row.getLong("element"),
                                row.getString("name"),
                                row.getString("qualified"),
                                row.getString("equality"),
                                row.getBoolean("hstore"),
                                row.getString("typdelim").charAt(0),
                                Oids.list(row, "labels", Integer[].class)),
                        Oids.array(oids))
                .stream()
                .collect(Collectors.toMap(Entry::oid, entry -> entry)));
    }

    public PgType get(long oid) {
        return resolved.computeIfAbsent(oid, this::resolve);
    }

    private PgType resolve(long oid) {
        Entry entry = entries.get(oid);
        if (entry == null) {
            return PgType.UNKNOWN;
        }
        if (entry.base() != 0) {
            return resolve(entry.base());
        }
        if (entry.element() != 0) {
            PgType element = resolve(entry.element());
            return new PgType(
                    DataType.ARRAY,
                    element.name() + "[]",
                    entry.cast(),
                    "=",
                    false,
                    element,
                    entry.delimiter(),
                    element.labels());
        }
        DataType dataType = entry.hstore() ? DataType.MAP : PgType.dataTypeOf(oid);
        return new PgType(
                dataType,
                entry.name(),
                entry.cast(),
                entry.equality(),
                entry.hstore(),
                null,
                entry.delimiter(),
                entry.labels());
    }

    private record Entry(
            long oid,
            long base,
            long element,
            String name,
            String cast,
            String equality,
            boolean hstore,
            char delimiter,
            List<Integer> labels) {}
}
