package io.millrace.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Row;
import io.millrace.source.mysql.value.SqlType.ValueFormat;
import io.millrace.util.Bytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/** Selects and reads one column in a query, and turns its text back into a parameter. */
public final class QueriedValue {
    private final MysqlColumn column;
    private final ValueFormat format;

    public QueriedValue(MysqlColumn column) {
        this.column = column;
        format = column.format();
    }

    public String expression(String quotedName) {
        return switch (format) {
            // Arithmetic drops the padding of ZEROFILL, and the rounding of a FLOAT to six digits.
            case INTEGER, DECIMAL, YEAR -> quotedName + " + 0";
            case FLOAT, DOUBLE -> quotedName + " * 1E0";
            case BIT -> "LPAD(BIN(" + quotedName + " + 0), " + column.bits() + ", '0')";
            // Times are selected as text, because the driver would alter zero dates.
            case DATE, TIME, DATETIME, TIMESTAMP -> "CAST(" + quotedName + " AS CHAR)";
            case UUID, INET -> "CAST(" + quotedName + " AS BINARY(" + column.uuidOrInetBytes() + "))";
            case TEXT, ENUM, SET ->
                CharacterSet.needsNoConversion(column.characterSet())
                        ? quotedName
                        : "CONVERT(" + quotedName + " USING utf8mb4)";
            case JSON, BINARY -> quotedName;
        };
    }

    public void read(ResultSet row, int index, Row.Builder cells) throws SQLException {
        byte[] value = switch (format) {
            case TEXT, ENUM, SET, BINARY, UUID, INET -> row.getBytes(index);
            case INTEGER, DECIMAL, YEAR, FLOAT, DOUBLE, BIT, DATE, TIME, DATETIME, TIMESTAMP, JSON -> {
                String text = row.getString(index);
                yield text == null ? null : text.getBytes(UTF_8);
            }
        };
        if (value == null) {
            cells.addNull();
            return;
        }
        Bytes out = cells.value();
        switch (format) {
            case INTEGER, DECIMAL, YEAR, BIT, JSON, TEXT, ENUM, SET -> out.append(value);
            case FLOAT, DOUBLE -> ValueTexts.floatingPoint(out, Double.parseDouble(new String(value, UTF_8)), format);
            case DATE, TIME, DATETIME, TIMESTAMP -> {
                int start = out.size();
                ValueTexts.finishTime(out.append(value), start, format);
            }
            case BINARY, UUID, INET -> ValueTexts.bytes(out, format, value, 0, value.length);
        }
        cells.endValue();
    }

    /**
     * Returns whether the server compares the column with a {@link #parameter} in the order of its index. It sorts an
     * ENUM by number but compares it as text, and some character sets have two encodings for one character.
     */
    public boolean comparesAsSorted() {
        return switch (format) {
            case INTEGER, DECIMAL, DOUBLE, FLOAT, DATE, TIME, DATETIME, TIMESTAMP, BINARY, UUID, INET -> true;
            case TEXT ->
                CharacterSet.needsNoConversion(column.characterSet())
                        || List.of("latin1", "ascii").contains(column.characterSet());
            case YEAR, BIT, ENUM, SET, JSON -> false;
        };
    }

    /** A number is never sent as a string, because the server would round it for the comparison. */
    public Object parameter(String text) {
        return switch (format) {
            case INTEGER, DECIMAL, YEAR -> new BigDecimal(text);
            case FLOAT -> (double) Float.parseFloat(text);
            case DOUBLE -> Double.parseDouble(text);
            case BIT -> new BigDecimal(new BigInteger(text, 2));
            case DATE, TIME, DATETIME, TIMESTAMP -> text.replace('T', ' ').replace("Z", "");
            case BINARY -> HexFormat.of().parseHex(text);
            case TEXT, ENUM, SET, JSON, UUID, INET -> text;
        };
    }
}
