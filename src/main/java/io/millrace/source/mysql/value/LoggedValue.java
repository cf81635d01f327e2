package io.millrace.source.mysql.value;

import io.millrace.source.mysql.value.SqlType.ValueFormat;
import io.millrace.util.Bytes;
import java.util.Arrays;

/** Turns one column's bytes in the binlog into its text. */
public final class LoggedValue {
    private final BinlogStorage storage;
    private final ValueFormat format;
    private final MysqlColumn column;
    private final boolean hasUnknownLabels;
    private final CharacterSet characterSet;

    public LoggedValue(BinlogStorage storage, MysqlColumn column, CharacterSet characterSet) {
        this.storage = storage;
        this.characterSet = characterSet;
        format = column.format();
        this.column = column;
        hasUnknownLabels = column.labels().stream().anyMatch(LoggedValue::isUnknown);
    }

    public void append(Bytes out, byte[] in, int start, int length) {
        switch (format) {
            case INTEGER -> PackedValues.integer(out, in, start, length, column.unsigned());
            case DECIMAL -> PackedValues.decimal(out, in, start, storage.precision(), storage.scale());
            case FLOAT ->
                ValueTexts.floatingPoint(
                        out, Float.intBitsToFloat((int) PackedValues.littleEndian(in, start, 4)), format);
            case DOUBLE ->
                ValueTexts.floatingPoint(out, Double.longBitsToDouble(PackedValues.littleEndian(in, start, 8)), format);
            case YEAR -> out.appendDigits(in[start] == 0 ? 0 : 1900 + (in[start] & 0xff));
            case BIT -> bits(out, PackedValues.bigEndian(in, start, length));
            case DATE, TIME, DATETIME, TIMESTAMP -> time(out, in, start, length);
            case TEXT -> characterSet.append(out, in, start, length);
            case ENUM -> label(out, (int) PackedValues.littleEndian(in, start, length));
            case SET -> members(out, PackedValues.littleEndian(in, start, length));
            case JSON -> BinaryJson.append(out, in, start, length);
            case BINARY, UUID, INET -> bytes(out, in, start, length);
        }
    }

    private void time(Bytes out, byte[] in, int start, int length) {
        int begin = out.size();
        if (format == ValueFormat.DATE) {
            long date = PackedValues.littleEndian(in, start, length);
            PackedValues.date(out, date >> 9, date >> 5 & 15, date & 31);
        } else if (format == ValueFormat.TIME) {
            PackedValues.time(out, PackedValues.packedTime(in, start, length, 3));
        } else if (format == ValueFormat.DATETIME) {
            PackedValues.dateTime(out, PackedValues.packedTime(in, start, length, 5));
        } else {
            PackedValues.timestamp(out, in, start, length);
        }
        ValueTexts.finishTime(out, begin, format);
    }

    private void bits(Bytes out, long value) {
        for (int bit = storage.precision() - 1; bit >= 0; bit--) {
            out.append((value >> bit & 1) == 0 ? '0' : '1');
        }
    }

    /** Outside strict mode the server stores 0 for an invalid label, and shows it as an empty string. */
    private void label(Bytes out, int number) {
        if (number > 0) {
            out.append(labelAt(number - 1));
        }
    }

    private void members(Bytes out, long members) {
        int begin = out.size();
        for (int i = 0; i < column.labels().size(); i++) {
            if ((members >> i & 1) != 0) {
                out.append(out.size() > begin ? "," : "").append(labelAt(i));
            }
        }
    }

    private String labelAt(int index) {
        String label = column.labels().get(index);
        if (hasUnknownLabels && isUnknown(label)) {
            throw new UnknownLabelException(column, index);
        }
        return label;
    }

    private static boolean isUnknown(String label) {
        return label.indexOf(MysqlColumn.UNKNOWN_CHARACTER) >= 0;
    }

    /** The binlog omits the trailing zero bytes of a BINARY. */
    private void bytes(Bytes out, byte[] in, int start, int length) {
        if (storage.type() == BinlogStorage.CHAR && length < storage.size()) {
            byte[] whole = Arrays.copyOf(Arrays.copyOfRange(in, start, start + length), storage.size());
            ValueTexts.bytes(out, format, whole, 0, whole.length);
        } else {
            ValueTexts.bytes(out, format, in, start, length);
        }
    }

    /** A label's full text is unknown, so the decoder must ask the server for it and read the row again. */
    public static final class UnknownLabelException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final transient MysqlColumn column;
        private final int index;

        UnknownLabelException(MysqlColumn column, int index) {
            super(null, null, false, false);
            this.column = column;
            this.index = index;
        }

        public MysqlColumn column() {
            return column;
        }

        /** Returns the label's index among the column's labels, from 0. */
        public int index() {
            return index;
        }
    }
}
