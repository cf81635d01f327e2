package io.millrace.source.mysql.value;

import io.millrace.model.change.DataType;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Maps the name of an SQL type to its format and data type. An unsigned integer needs the next wider data type. */
public record SqlType(ValueFormat format, DataType signed, DataType unsigned) {
    private static final SqlType BYTES = new SqlType(ValueFormat.BINARY, DataType.BYTE_ARRAY, DataType.BYTE_ARRAY);
    private static final Map<String, SqlType> BY_NAME = new LinkedHashMap<>();

    static {
        BY_NAME.put("smallint", new SqlType(ValueFormat.INTEGER, DataType.SHORT, DataType.INT));
        BY_NAME.put("int", new SqlType(ValueFormat.INTEGER, DataType.INT, DataType.LONG));
        BY_NAME.put("bigint", new SqlType(ValueFormat.INTEGER, DataType.LONG, DataType.BIG_DECIMAL));
        add(ValueFormat.INTEGER, DataType.SHORT, "tinyint");
        add(ValueFormat.INTEGER, DataType.INT, "mediumint");
        add(ValueFormat.YEAR, DataType.SHORT, "year");
        add(ValueFormat.DECIMAL, DataType.BIG_DECIMAL, "decimal");
        add(ValueFormat.FLOAT, DataType.FLOAT, "float");
        add(ValueFormat.DOUBLE, DataType.DOUBLE, "double");
        add(ValueFormat.DATE, DataType.LOCAL_DATE, "date");
        add(ValueFormat.TIME, DataType.LOCAL_TIME, "time");
        add(ValueFormat.DATETIME, DataType.LOCAL_DATE_TIME, "datetime");
        add(ValueFormat.TIMESTAMP, DataType.OFFSET_DATE_TIME, "timestamp");
        add(ValueFormat.TEXT, DataType.STRING, "varchar", "char", "text", "tinytext", "mediumtext", "longtext");
        add(ValueFormat.ENUM, DataType.STRING, "enum");
        add(ValueFormat.SET, DataType.STRING, "set");
        add(ValueFormat.BIT, DataType.STRING, "bit");
        add(ValueFormat.UUID, DataType.STRING, "uuid");
        add(ValueFormat.INET, DataType.STRING, "inet4", "inet6");
        add(ValueFormat.JSON, DataType.MAP, "json");
        add(ValueFormat.BINARY, DataType.BYTE_ARRAY, "varbinary", "binary");
        add(ValueFormat.BINARY, DataType.BYTE_ARRAY, "blob", "tinyblob", "mediumblob", "longblob");
    }

    /** An unknown type, such as a geometry, is passed on as its stored bytes. */
    public static SqlType named(String name) {
        return BY_NAME.getOrDefault(name, BYTES);
    }

    public static boolean isKnown(String name) {
        return BY_NAME.containsKey(name);
    }

    public static Map<DataType, List<String>> names() {
        Map<DataType, List<String>> names = new EnumMap<>(DataType.class);
        BY_NAME.forEach((name, type) -> names.computeIfAbsent(type.signed(), unused -> new ArrayList<>())
                .add(name));
        return names;
    }

    private static void add(ValueFormat format, DataType type, String... names) {
        for (String name : names) {
            BY_NAME.put(name, new SqlType(format, type, type));
        }
    }

    /** Selects how a column's values are turned into text. */
    public enum ValueFormat {
        INTEGER,
        DECIMAL,
        FLOAT,
        DOUBLE,
        YEAR,
        BIT,
        DATE,
        TIME,
        DATETIME,
        TIMESTAMP,
        TEXT,
        ENUM,
        SET,
        JSON,
        BINARY,
        UUID,
        INET
    }
}
