package io.millrace.source.mysql.value;

import io.millrace.source.mysql.value.SqlType.ValueFormat;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Set;

/**
 * Describes how a column's values are stored in the binlog.
 *
 * @param type the server's number for the type
 * @param prefix how many bytes before each value give its length; 0 if the length is fixed
 * @param size the fixed length, or the maximum length of a CHAR or a BINARY
 * @param precision a DECIMAL's digits, or a BIT's bits
 */
public record BinlogStorage(int type, int prefix, int size, int precision, int scale) {
    public static final int TINYINT = 1;
    public static final int SMALLINT = 2;
    public static final int INT = 3;
    public static final int FLOAT = 4;
    public static final int DOUBLE = 5;
    public static final int OLD_TIMESTAMP = 7;
    public static final int BIGINT = 8;
    public static final int MEDIUMINT = 9;
    public static final int DATE = 10;
    public static final int OLD_TIME = 11;
    public static final int OLD_DATETIME = 12;
    public static final int YEAR = 13;
    public static final int VARCHAR = 15;
    public static final int BIT = 16;
    public static final int TIMESTAMP = 17;
    public static final int DATETIME = 18;
    public static final int TIME = 19;
    public static final int JSON = 245;
    public static final int DECIMAL = 246;
    public static final int ENUM = 247;
    public static final int SET = 248;
    public static final int BLOB = 252;
    public static final int OLD_VARCHAR = 253;
    public static final int CHAR = 254;
    public static final int GEOMETRY = 255;

    private static final Set<Integer> NUMERIC =
            Set.of(TINYINT, SMALLINT, MEDIUMINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL, YEAR);

    /** Reads the type's parameters from a table map. It returns nothing for a type whose length is not known here. */
    public static Optional<BinlogStorage> read(int type, ByteBuffer parameters) {
        return Optional.ofNullable(
                switch (type) {
                    case TINYINT, YEAR -> fixed(type, 1);
                    case SMALLINT -> fixed(type, 2);
                    case MEDIUMINT, DATE -> fixed(type, 3);
                    case INT -> fixed(type, 4);
                    case BIGINT -> fixed(type, 8);
                    case FLOAT, DOUBLE -> fixed(type, parameters.get());
                    case TIME -> fixed(type, 3 + (parameters.get() + 1) / 2);
                    case TIMESTAMP -> fixed(type, 4 + (parameters.get() + 1) / 2);
                    case DATETIME -> fixed(type, 5 + (parameters.get() + 1) / 2);
                    case BIT -> {
                        int bits = parameters.get() + 8 * parameters.get();
                        yield new BinlogStorage(type, 0, (bits + 7) / 8, bits, 0);
                    }
                    case DECIMAL -> {
                        int precision = parameters.get();
                        int scale = parameters.get();
                        yield new BinlogStorage(
                                type, 0, PackedValues.decimalLength(precision, scale), precision, scale);
                    }
                    case VARCHAR -> string(type, parameters.getChar());
                    case BLOB, GEOMETRY, JSON -> new BinlogStorage(type, parameters.get(), 0, 0, 0);
                    case CHAR -> charOrLabels(parameters.get() & 0xff, parameters.get() & 0xff);
                    default -> null;
                });
    }

    /** @param binary whether the column has no character set */
    public String typeName(boolean binary) {
        return switch (type) {
            case TINYINT -> "tinyint";
            case SMALLINT -> "smallint";
            case MEDIUMINT -> "mediumint";
            case INT -> "int";
            case BIGINT -> "bigint";
            case FLOAT -> "float";
            case DOUBLE -> "double";
            case DECIMAL -> "decimal";
            case BIT -> "bit";
            case YEAR -> "year";
            case DATE -> "date";
            case TIME -> "time";
            case DATETIME -> "datetime";
            case TIMESTAMP -> "timestamp";
            case JSON -> "json";
            case ENUM -> "enum";
            case SET -> "set";
            case CHAR -> binary ? "binary" : "char";
            case VARCHAR -> binary ? "varbinary" : "varchar";
            case BLOB -> binary ? "blob" : "text";
            default -> "geometry";
        };
    }

    public boolean fits(MysqlColumn column) {
        return switch (column.format()) {
            case UUID, INET -> type == CHAR && size == column.uuidOrInetBytes();
            default ->
                SqlType.named(typeName(column.format() == ValueFormat.BINARY)).format() == column.format();
        };
    }

    public boolean isNumeric() {
        return NUMERIC.contains(type);
    }

    private static BinlogStorage fixed(int type, int size) {
        return new BinlogStorage(type, 0, size, 0, 0);
    }

    private static BinlogStorage string(int type, int size) {
        return new BinlogStorage(type, size < 256 ? 1 : 2, size, 0, 0);
    }

    /** The first byte is the real type. Two of its bits hold the top bits of a long CHAR's size, inverted. */
    private static BinlogStorage charOrLabels(int first, int second) {
        return first == ENUM || first == SET ? fixed(first, second) : string(CHAR, second | (~first & 0x30) << 4);
    }
}
