package io.millrace.source.mysql.value;

import io.millrace.source.mysql.value.SqlType.ValueFormat;
import io.millrace.util.Bytes;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;

/** Prints MySQL's stored JSON exactly as a query would, down to the spaces. */
final class BinaryJson {
    private static final int SMALL_OBJECT = 0;
    private static final int LARGE_OBJECT = 1;
    private static final int SMALL_ARRAY = 2;
    private static final int LARGE_ARRAY = 3;
    private static final int LITERAL = 4;
    private static final int INT16 = 5;
    private static final int UINT16 = 6;
    private static final int INT32 = 7;
    private static final int UINT32 = 8;
    private static final int INT64 = 9;
    private static final int UINT64 = 10;
    private static final int DOUBLE = 11;
    private static final int STRING = 12;
    private static final int OPAQUE = 15;
    /** The server allows 100 levels. */
    private static final int MAX_DEPTH = 200;

    private static final int PLAIN_DIGITS = 15;
    private static final String ESCAPED = "\"\\\b\f\n\r\t";
    private static final String ESCAPES = "\"\\bfnrt";

    private final Bytes out;
    private final byte[] in;
    /** A valid document stores each part once, so this budget stops damaged offsets that repeat a part for ever. */
    private int bytesLeft;

    private int depth;

    private BinaryJson(Bytes out, byte[] in, int length) {
        bytesLeft = length;
        this.out = out;
        this.in = in;
    }

    static void append(Bytes out, byte[] in, int start, int length) {
        if (length == 0) {
            // Existing rows get an empty value when a NOT NULL column is added, and the server shows it as null.
            out.append("null");
        } else {
            new BinaryJson(out, in, length).value(in[start], start + 1);
        }
    }

    private void value(int type, int at) {
        consume(1);
        switch (type) {
            case SMALL_OBJECT, LARGE_OBJECT -> container(at, type == LARGE_OBJECT ? 4 : 2, true);
            case SMALL_ARRAY, LARGE_ARRAY -> container(at, type == LARGE_ARRAY ? 4 : 2, false);
            case LITERAL -> out.append(in[at] == 0 ? "null" : in[at] == 1 ? "true" : "false");
            case INT16, UINT16 -> PackedValues.integer(out, in, at, 2, type == UINT16);
            case INT32, UINT32 -> PackedValues.integer(out, in, at, 4, type == UINT32);
            case INT64, UINT64 -> PackedValues.integer(out, in, at, 8, type == UINT64);
            case DOUBLE -> number(Double.longBitsToDouble(PackedValues.littleEndian(in, at, 8)));
            case STRING -> string(in, afterLength(at), consume(lengthAt(at)));
            case OPAQUE -> opaque(in[at] & 0xff, afterLength(at + 1), consume(lengthAt(at + 1)));
            default -> throw new IllegalArgumentException("A JSON value has the unknown type " + type + ".");
        }
    }

    /** A container holds a count, a size, an entry for each key, and then each value's type and value or offset. */
    private void container(int start, int width, boolean hasKeys) {
        Objects.checkIndex(depth++, MAX_DEPTH);
        int count = numberAt(start, width);
        int keys = start + 2 * width;
        int values = keys + (hasKeys ? count * (width + 2) : 0);
        out.append(hasKeys ? '{' : '[');
        for (int i = 0; i < count; i++) {
            if (i > 0) {
                out.append(',').append(' ');
            }
            if (hasKeys) {
                int key = keys + i * (width + 2);
                string(in, start + numberAt(key, width), consume(numberAt(key + width, 2)));
                out.append(':').append(' ');
            }
            int entry = values + i * (width + 1);
            int type = in[entry];
            boolean inline = type >= LITERAL && type <= (width == 4 ? UINT32 : UINT16);
            value(type, inline ? entry + 1 : start + numberAt(entry + 1, width));
        }
        out.append(hasKeys ? '}' : ']');
        depth--;
    }

    private int consume(int bytes) {
        bytesLeft -= Objects.checkIndex(bytes, bytesLeft + 1);
        return bytes;
    }

    private void number(double value) {
        if (value == 0) {
            out.append(Double.toString(value));
            return;
        }
        BigDecimal number = ValueTexts.shortest(value);
        int exponent = ValueTexts.exponentOf(number);
        if (exponent >= -PLAIN_DIGITS && (exponent < PLAIN_DIGITS || number.scale() > 0)) {
            out.append(number.toPlainString()).append(number.scale() > 0 ? "" : ".0");
        } else {
            out.append(number.scaleByPowerOfTen(-exponent).toPlainString() + "e" + exponent);
        }
    }

    /** An opaque value has an SQL type that JSON lacks, such as DECIMAL or DATETIME. */
    private void opaque(int type, int at, int length) {
        if (type == BinlogStorage.DECIMAL) {
            PackedValues.decimal(out, in, at + 2, in[at], in[at + 1]);
            return;
        }
        Bytes text = new Bytes(32);
        switch (type) {
            case BinlogStorage.DATE -> PackedValues.dateOf(text, PackedValues.littleEndian(in, at, 8));
            case BinlogStorage.OLD_TIME -> PackedValues.time(text, PackedValues.littleEndian(in, at, 8));
            case BinlogStorage.OLD_DATETIME, BinlogStorage.OLD_TIMESTAMP ->
                PackedValues.dateTime(text, PackedValues.littleEndian(in, at, 8));
            case BinlogStorage.OLD_VARCHAR -> text.append(in, at, length);
            default ->
                text.append("base64:type" + type + ":")
                        .append(Base64.getMimeEncoder(76, new byte[] {'\n'})
                                .encode(Arrays.copyOfRange(in, at, at + length)));
        }
        string(text.array(), 0, text.size());
    }

    private void string(byte[] text, int start, int length) {
        out.append('"');
        for (int i = start; i < start + length; i++) {
            byte next = text[i];
            if (next < 0 || (next >= ' ' && next != '"' && next != '\\')) {
                out.append(next);
            } else if (ESCAPED.indexOf(next) >= 0) {
                out.append('\\').append(ESCAPES.charAt(ESCAPED.indexOf(next)));
            } else {
                ValueTexts.bytes(out.append("\\u00"), ValueFormat.BINARY, text, i, 1);
            }
        }
        out.append('"');
    }

    private int numberAt(int at, int width) {
        return (int) PackedValues.littleEndian(in, at, width);
    }

    /** A length has seven bits in each byte, the lowest first. The eighth bit says that another byte follows. */
    private int lengthAt(int at) {
        int length = 0;
        for (int i = afterLength(at) - 1; i >= at; i--) {
            length = length << 7 | (in[i] & 0x7f);
        }
        return length;
    }

    private int afterLength(int at) {
        int last = at;
        while (in[last] < 0) {
            last++;
        }
        return last + 1;
    }
}
