package io.millrace.redis.format;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.util.Base64;

/** Writes one column's values as text or as JSON. Only binary values are converted, since a row holds them as hex. */
public final class ValueWriter {
    /** The number of hex digits that are converted at once. It makes whole Base64 groups, so only the end is padded. */
    private static final int PIECE = 6 * 1024;

    private final int cell;
    private final DataType type;
    private final BinaryEncoding asText;
    private final BinaryEncoding inJson;

    public ValueWriter(RowShape.Field field, BinaryEncoding binary) {
        Column column = field.column();
        cell = field.cell();
        type = column.type();
        boolean isBinary = type == DataType.BYTE_ARRAY
                || (type == DataType.ARRAY && column.sourceType().startsWith("bytea["));
        // JSON cannot hold raw bytes.
        inJson = isBinary && binary == BinaryEncoding.BASE64 ? binary : BinaryEncoding.HEX;
        asText = type == DataType.BYTE_ARRAY ? binary : inJson;
    }

    public int cell() {
        return cell;
    }

    public void bulk(Row row, Bytes out) {
        if (asText == BinaryEncoding.HEX) {
            Resp.bulk(out, row.data(), row.start(cell), row.length(cell));
        } else {
            int opened = Resp.open(out);
            text(row, out);
            Resp.close(out, opened);
        }
    }

    public void text(Row row, Bytes out) {
        write(row, asText, out);
    }

    public void json(Row row, Bytes out) {
        if (row.isNull(cell)) {
            out.append('n').append('u').append('l').append('l');
        } else if (type == DataType.BYTE_ARRAY) {
            write(row, inJson, out.append('"'));
            out.append('"');
        } else if (isJsonAlready(row)) {
            write(row, inJson, out);
        } else {
            JsonStrings.string(out, row.data(), row.start(cell), row.length(cell));
        }
    }

    private boolean isJsonAlready(Row row) {
        return switch (type) {
            case BOOLEAN, SHORT, INT, LONG, ARRAY, MAP -> true;
            // NaN and Infinity end in a letter, and must be quoted.
            case FLOAT, DOUBLE -> row.data()[row.start(cell) + row.length(cell) - 1] <= '9';
            default -> false;
        };
    }

    private void write(Row row, BinaryEncoding encoding, Bytes out) {
        byte[] data = row.data();
        int start = row.start(cell);
        int end = start + row.length(cell);
        if (encoding == BinaryEncoding.HEX) {
            out.append(data, start, end - start);
        } else if (type == DataType.BYTE_ARRAY) {
            convert(data, start, end, encoding, out);
        } else {
            convertElements(data, start, end, out);
        }
    }

    private static void convertElements(byte[] data, int start, int end, Bytes out) {
        int element = -1;
        for (int at = start; at < end; at++) {
            if (element < 0) {
                out.append(data[at]);
                element = data[at] == '"' ? at + 1 : -1;
            } else if (data[at] == '"') {
                convert(data, element, at, BinaryEncoding.BASE64, out);
                out.append('"');
                element = -1;
            }
        }
    }

    private static void convert(byte[] hex, int start, int end, BinaryEncoding encoding, Bytes out) {
        for (int piece = start; piece < end; piece += PIECE) {
            byte[] raw = new byte[Math.min(PIECE, end - piece) / 2];
            for (int i = 0; i < raw.length; i++) {
                int at = piece + 2 * i;
                raw[i] = (byte) (Character.digit(hex[at], 16) << 4 | Character.digit(hex[at + 1], 16));
            }
            out.append(
                    encoding == BinaryEncoding.RAW ? raw : Base64.getEncoder().encode(raw));
        }
    }
}
