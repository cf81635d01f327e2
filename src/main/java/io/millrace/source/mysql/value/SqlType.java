package io.millrace.source.mysql.value;

import io.millrace.model.change.DataType;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a type's name means. An unsigned integer needs the next wider data type. */
public record SqlType(Form form, DataType signed, DataType unsigned) {
    private static final SqlType BYTES = new SqlType(Form.BINARY, DataType.BYTE_ARRAY, DataType.BYTE_ARRAY);
    private static final Map<String, SqlType> BY_NAME = new LinkedHashMap<>();

    static {
        BY_NAME.put("smallint", new SqlType(Form.INTEGER, DataType.SHORT, DataType.INT));
        BY_NAME.put("int", new SqlType(Form.INTEGER, DataType.INT, DataType.LONG));
        BY_NAME.put("bigint", new SqlType(Form.INTEGER, DataType.LONG, DataType.BIG_DECIMAL));
        add(Form.INTEGER, DataType.SHORT, "tinyint");
        add(Form.INTEGER, DataType.INT, "mediumint");
        add(Form.YEAR, DataType.SHORT, "year");
        add(Form.DECIMAL, DataType.BIG_DECIMAL, "decimal");
        add(Form.FLOAT, DataType.FLOAT, "float");
        add(Form.DOUBLE, DataType.DOUBLE, "double");
        add(Form.DATE, DataType.LOCAL_DATE, "date");
        add(Form.TIME, DataType.LOCAL_TIME, "time");
        add(Form.DATETIME, DataType.LOCAL_DATE_TIME, "datetime");
        add(Form.TIMESTAMP, DataType.OFFSET_DATE_TIME, "timestamp");
        add(Form.TEXT, DataType.STRING, "varchar", "char", "text", "tinytext", "mediumtext", "longtext");
        add(Form.ENUM, DataType.STRING, "enum");
        add(Form.SET, DataType.STRING, "set");
        add(Form.BIT, DataType.STRING, "bit");
        add(Form.UUID, DataType.STRING, "uuid");
        add(Form.INET, DataType.STRING, "inet4", "inet6");
        add(Form.JSON, DataType.MAP, "json");
        add(Form.BINARY, DataType.BYTE_ARRAY, "varbinary", "binary", "blob", "tinyblob", "mediumblob", "longblob");
    }

    /** Any other type, such as a geometry, is its stored bytes. */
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

    private static void add(Form form, DataType type, String... names) {
        for (String name : names) {
            BY_NAME.put(name, new SqlType(form, type, type));
        }
    }
}
