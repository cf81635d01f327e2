package io.millrace.source.postgres.value;

import io.millrace.change.DataType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A base type: a domain is described by what it stands on.
 *
 * @param name as people write it: {@code integer}, {@code bytea[]}
 * @param cast as a statement names it without implying a length; empty for {@link #UNKNOWN}
 * @param equality its {@code =}, which an index on it serves
 * @param element null unless it is an array
 * @param delimiter what stands between values of this type in an array
 * @param labels a hash for each label of an enum, or of an array's enum: renaming one changes values without a write
 */
public record PgType(
        DataType dataType,
        String name,
        String cast,
        String equality,
        boolean hstore,
        @Nullable PgType element,
        char delimiter,
        List<Integer> labels) {

    /** A type that has been dropped since the log named it. */
    public static final PgType UNKNOWN = new PgType(DataType.STRING, "unknown", "", "=", false, null, ',', List.of());

    /** By the fixed ids of the built-in types. */
    private static final Map<Long, DataType> BUILT_IN = Map.ofEntries(
            Map.entry(16L, DataType.BOOLEAN),
            Map.entry(17L, DataType.BYTE_ARRAY),
            Map.entry(20L, DataType.LONG),
            Map.entry(21L, DataType.SHORT),
            Map.entry(23L, DataType.INT),
            Map.entry(26L, DataType.LONG),
            Map.entry(114L, DataType.MAP),
            Map.entry(700L, DataType.FLOAT),
            Map.entry(701L, DataType.DOUBLE),
            Map.entry(1082L, DataType.LOCAL_DATE),
            Map.entry(1083L, DataType.LOCAL_TIME),
            Map.entry(1114L, DataType.LOCAL_DATE_TIME),
            Map.entry(1184L, DataType.OFFSET_DATE_TIME),
            Map.entry(1266L, DataType.OFFSET_TIME),
            Map.entry(1700L, DataType.BIG_DECIMAL),
            Map.entry(3802L, DataType.MAP));

    public static DataType dataTypeOf(long oid) {
        return BUILT_IN.getOrDefault(oid, DataType.STRING);
    }
}
