package io.millrace.source.mysql.value;

import io.millrace.util.Bytes;
import java.util.Arrays;
import java.util.List;

/** Turns one column's bytes in the binlog into its text. */
public final class LoggedValue {
    private final Storage storage;
    private final Form form;
    private final boolean unsigned;
    private final Attribute attribute;
    private final List<String> labels;
    private final boolean hasUnknownLabels;
    private final CharacterSet characterSet;

    public LoggedValue(Storage storage, Attribute attribute, CharacterSet characterSet) {
        this.storage = storage;
        this.characterSet = characterSet;
        form = attribute.form();
        unsigned = attribute.unsigned();
        this.attribute = attribute;
        labels = attribute.labels();
        hasUnknownLabels = labels.stream().anyMatch(LoggedValue::isUnknown);
    }

    public void append(Bytes out, byte[] in, int start, int length) {
        switch (form) {
            case INTEGER -> Packed.integer(out, in, start, length, unsigned);
            case DECIMAL -> Packed.decimal(out, in, start, storage.precision(), storage.scale());
            case FLOAT -> Texts.floatingPoint(out, Float.intBitsToFloat((int) Packed.littleEndian(in, start, 4)), form);
            case DOUBLE -> Texts.floatingPoint(out, Double.longBitsToDouble(Packed.littleEndian(in, start, 8)), form);
            case YEAR -> out.appendDigits(in[start] == 0 ? 0 : 1900 + (in[start] & 0xff));
            case BIT -> bits(out, Packed.bigEndian(in, start, length));
            case DATE, TIME, DATETIME, TIMESTAMP -> time(out, in, start, length);
            case TEXT -> characterSet.append(out, in, start, length);
            case ENUM -> label(out, (int) Packed.littleEndian(in, start, length));
            case SET -> members(out, Packed.littleEndian(in, start, length));
            case JSON -> BinaryJson.append(out, in, start, length);
            case BINARY, UUID, INET -> bytes(out, in, start, length);
        }
    }

    private void time(Bytes out, byte[] in, int start, int length) {
        int begin = out.size();
        if (form == Form.DATE) {
            long date = Packed.littleEndian(in, start, length);
            Packed.date(out, date >> 9, date >> 5 & 15, date & 31);
        } else if (form == Form.TIME) {
            Packed.time(out, Packed.moment(in, start, length, 3));
        } else if (form == Form.DATETIME) {
            Packed.dateTime(out, Packed.moment(in, start, length, 5));
        } else {
            Packed.timestamp(out, in, start, length);
        }
        Texts.finishTime(out, begin, form);
    }

    private void bits(Bytes out, long value) {
        for (int bit = storage.precision() - 1; bit >= 0; bit--) {
            out.append((value >> bit & 1) == 0 ? '0' : '1');
        }
    }

    /** The number 0 is what a lenient server stores for a wrong label, and reads as an empty string. */
    private void label(Bytes out, int number) {
        if (number > 0) {
            out.append(labelAt(number - 1));
        }
    }

    private void members(Bytes out, long members) {
        int begin = out.size();
        for (int i = 0; i < labels.size(); i++) {
            if ((members >> i & 1) != 0) {
                out.append(out.size() > begin ? "," : "").append(labelAt(i));
            }
        }
    }

    private String labelAt(int index) {
        String label = labels.get(index);
        if (hasUnknownLabels && isUnknown(label)) {
            throw new UnknownLabelException(attribute, index);
        }
        return label;
    }

    private static boolean isUnknown(String label) {
        return label.indexOf(Attribute.UNKNOWN_CHARACTER) >= 0;
    }

    /** The log leaves out the zeros at the end of a BINARY. */
    private void bytes(Bytes out, byte[] in, int start, int length) {
        if (storage.type() == Storage.CHAR && length < storage.size()) {
            byte[] whole = Arrays.copyOf(Arrays.copyOfRange(in, start, start + length), storage.size());
            Texts.bytes(out, form, whole, 0, whole.length);
        } else {
            Texts.bytes(out, form, in, start, length);
        }
    }
}
