package io.millrace.source.postgres.value;

import io.millrace.model.change.DataType;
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
 * @param labels a hash for each thing in the catalogue that a value's text depends on, at any depth: an enum's label, a
 *     composite's list of fields, the name of an object that it can refer to. If one goes, values change without a write.
 * @param money null unless it is or holds {@code money}
 * @param arrayKey whether it is an array in a column that can be a key, where bounds must not be left out
 */
public record PgType(
        DataType dataType,
        String name,
        String cast,
        String equality,
        boolean hstore,
        @Nullable PgType element,
        char delimiter,
        List<Integer> labels,
        @Nullable MoneyText money,
        boolean arrayKey) {

    /** A type that has been dropped since the log named it. */
    public static final PgType UNKNOWN =
            new PgType(DataType.STRING, "unknown", "", "=", false, null, ',', List.of(), null, false);

    /** By the names that built-in types have in {@code pg_type}. */
    private static final Map<String, DataType> BUILT_IN = Map.ofEntries(
            Map.entry("bool", DataType.BOOLEAN),
            Map.entry("bytea", DataType.BYTE_ARRAY),
            Map.entry("int8", DataType.LONG),
            Map.entry("int2", DataType.SHORT),
            Map.entry("int4", DataType.INT),
            Map.entry("oid", DataType.LONG),
            Map.entry("json", DataType.MAP),
            Map.entry("float4", DataType.FLOAT),
            Map.entry("float8", DataType.DOUBLE),
            Map.entry("money", DataType.BIG_DECIMAL),
            Map.entry("date", DataType.LOCAL_DATE),
            Map.entry("time", DataType.LOCAL_TIME),
            Map.entry("timestamp", DataType.LOCAL_DATE_TIME),
            Map.entry("timestamptz", DataType.OFFSET_DATE_TIME),
            Map.entry("timetz", DataType.OFFSET_TIME),
            Map.entry("numeric", DataType.BIG_DECIMAL),
            Map.entry("jsonb", DataType.MAP));

    /** The type of a column that can be a key. */
    public PgType asKeyType() {
        return new PgType(dataType, name, cast, equality, hstore, element, delimiter, labels, money, element != null);
    }

    /** Enough of a built-in type to read its values without the catalogue. Money needs the catalogue for its decimals. */
    public static PgType builtIn(String name) {
        DataType dataType = dataTypeOf(name);
        return dataType == DataType.STRING || name.equals("money")
                ? UNKNOWN
                : new PgType(dataType, name, "", "=", false, null, ',', List.of(), null, false);
    }

    public static DataType dataTypeOf(String builtIn) {
        return BUILT_IN.getOrDefault(builtIn, DataType.STRING);
    }
}
