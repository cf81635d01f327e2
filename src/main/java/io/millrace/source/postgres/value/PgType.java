package io.millrace.source.postgres.value;

import io.millrace.model.change.DataType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL type, with what is needed to convert its values. A domain is described by its base type.
 *
 * @param name the name that users write, such as {@code integer} or {@code bytea[]}
 * @param cast the qualified name for a cast, which implies no length; empty for {@link #UNKNOWN}
 * @param equality the equality operator that an index on this type supports
 * @param element the element type of an array, and otherwise null
 * @param delimiter the character between values of this type in an array
 * @param labels a hash for each thing in the catalogue that a value's text depends on, at any depth: an enum's label, a
 *     composite's list of fields, the name of an object that it can refer to. If one goes, values change without a
 *     write.
 * @param money null unless it is or holds {@code money}
 * @param arrayKey whether this is an array in a possible key, where a value with explicit bounds is refused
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

    /** The keys are the names in {@code pg_type}. */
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

    /** Returns this type as that of a column which can be a key. */
    public PgType asKeyType() {
        return new PgType(dataType, name, cast, equality, hstore, element, delimiter, labels, money, element != null);
    }

    /** Describes a built-in type without the catalogue. Money is unknown, since only the catalogue has its decimals. */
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
