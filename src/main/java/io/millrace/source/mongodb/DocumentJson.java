package io.millrace.source.mongodb;

import io.millrace.model.change.MemberSelection;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.Unreadable;
import io.millrace.util.Bytes;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDbPointer;
import org.bson.BsonReader;
import org.bson.BsonRegularExpression;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.RawBsonDocument;
import org.bson.types.Decimal128;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.databind.json.JsonMapper;

/** Writes a document without its {@code _id} as compact JSON, with the value forms of {@code docs/values.md}. */
final class DocumentJson {
    private static final int SLACK = 1 << 10;

    private final BsonReader in;
    private final JsonGenerator json;

    private DocumentJson(BsonReader in, JsonGenerator json) {
        this.in = in;
        this.json = json;
    }

    /** Adds those members as one cell. Above the limit, the cell is marked unreadable and lacks the largest ones. */
    static void add(RawBsonDocument document, MemberSelection members, Row.Builder row, RowLimit limit) {
        row.value().reserve(document.getByteBuffer().remaining() + SLACK);
        long length = write(document, new Appender(row.value(), limit.bytes()), members::has);
        if (length <= limit.bytes()) {
            row.endValue();
            return;
        }
        List<String> largest = largestMembers(document, members, length - limit.bytes());
        write(
                document,
                new Appender(row.discardValue().value(), Long.MAX_VALUE),
                name -> members.has(name) && !largest.contains(name));
        row.addUnreadable(Unreadable.tooLarge(length, largest));
    }

    /** Returns the fewest members whose JSON adds up to that many bytes. */
    private static List<String> largestMembers(RawBsonDocument document, MemberSelection members, long bytes) {
        Map<String, Long> lengths = new HashMap<>();
        Appender counter = new Appender(new Bytes(0), 0);
        try (BsonReader in = document.asBsonReader();
                JsonGenerator json = JsonMapper.shared().createGenerator(counter)) {
            DocumentJson values = new DocumentJson(in, json);
            in.readStartDocument();
            json.writeStartObject();
            while (in.readBsonType() != BsonType.END_OF_DOCUMENT) {
                long before = counter.length;
                String name = in.readName();
                json.writeName(name);
                values.value();
                json.flush();
                lengths.merge(name, counter.length - before, Long::sum);
            }
        }
        lengths.keySet().removeIf(name -> name.equals(DocumentRows.ID.name()) || !members.has(name));
        List<String> largest = new ArrayList<>();
        long total = 0;
        for (Map.Entry<String, Long> member : lengths.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .toList()) {
            if (total < bytes) {
                largest.add(member.getKey());
                total += member.getValue();
            }
        }
        return largest;
    }

    /** Returns the length of the JSON. */
    private static long write(RawBsonDocument document, Appender out, Predicate<String> members) {
        try (BsonReader in = document.asBsonReader();
                JsonGenerator json = JsonMapper.shared().createGenerator(out)) {
            new DocumentJson(in, json).document(name -> !name.equals(DocumentRows.ID.name()) && members.test(name));
        }
        return out.length;
    }

    private void document(Predicate<String> members) {
        in.readStartDocument();
        json.writeStartObject();
        while (in.readBsonType() != BsonType.END_OF_DOCUMENT) {
            String name = in.readName();
            if (members.test(name)) {
                json.writeName(name);
                value();
            } else {
                in.skipValue();
            }
        }
        in.readEndDocument();
        json.writeEndObject();
    }

    private void array() {
        in.readStartArray();
        json.writeStartArray();
        while (in.readBsonType() != BsonType.END_OF_DOCUMENT) {
            value();
        }
        in.readEndArray();
        json.writeEndArray();
    }

    private void value() {
        switch (in.getCurrentBsonType()) {
            case DOCUMENT -> document(name -> true);
            case ARRAY -> array();
            case STRING -> json.writeString(in.readString());
            case SYMBOL -> json.writeString(in.readSymbol());
            case JAVASCRIPT -> json.writeString(in.readJavaScript());
            case OBJECT_ID -> json.writeString(in.readObjectId().toHexString());
            case BOOLEAN -> json.writeBoolean(in.readBoolean());
            case INT32 -> json.writeNumber(in.readInt32());
            case INT64 -> json.writeNumber(in.readInt64());
            case DOUBLE -> number(in.readDouble());
            case DECIMAL128 -> json.writeString(decimal(in.readDecimal128()));
            case DATE_TIME ->
                json.writeString(DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
                        Instant.ofEpochMilli(in.readDateTime()).atOffset(ZoneOffset.UTC)));
            case BINARY -> json.writeString(binary(in.readBinaryData()));
            case TIMESTAMP -> {
                BsonTimestamp timestamp = in.readTimestamp();
                json.writeStartObject();
                json.writeNumberProperty("t", Integer.toUnsignedLong(timestamp.getTime()));
                json.writeNumberProperty("i", Integer.toUnsignedLong(timestamp.getInc()));
                json.writeEndObject();
            }
            case REGULAR_EXPRESSION -> {
                BsonRegularExpression expression = in.readRegularExpression();
                json.writeString("/" + expression.getPattern() + "/" + expression.getOptions());
            }
            case DB_POINTER -> {
                BsonDbPointer pointer = in.readDBPointer();
                json.writeStartObject();
                json.writeStringProperty("$ref", pointer.getNamespace());
                json.writeStringProperty("$id", pointer.getId().toHexString());
                json.writeEndObject();
            }
            case JAVASCRIPT_WITH_SCOPE -> {
                json.writeStartObject();
                json.writeStringProperty("code", in.readJavaScriptWithScope());
                json.writeName("scope");
                document(name -> true);
                json.writeEndObject();
            }
            case MIN_KEY, MAX_KEY -> {
                json.writeString(in.getCurrentBsonType() == BsonType.MIN_KEY ? "MinKey" : "MaxKey");
                in.skipValue();
            }
            case NULL, UNDEFINED, END_OF_DOCUMENT -> {
                in.skipValue();
                json.writeNull();
            }
        }
    }

    private void number(double value) {
        if (!Double.isFinite(value)) {
            json.writeString(Double.toString(value));
            return;
        }
        // Before Java 19, Double.toString does not always find the shortest digits.
        BigDecimal digits = new BigDecimal(NumberOutput.toString(Math.abs(value), true)).stripTrailingZeros();
        int exponent = digits.precision() - digits.scale() - 1;
        String text = exponent >= -4 && exponent < 15
                ? digits.toPlainString()
                : digits.movePointLeft(exponent).stripTrailingZeros().toPlainString()
                        + (exponent < 0 ? "e-" : "e+")
                        + (Math.abs(exponent) < 10 ? "0" : "")
                        + Math.abs(exponent);
        json.writeNumber(Math.copySign(1, value) < 0 ? "-" + text : text);
    }

    private static String decimal(Decimal128 value) {
        return value.isFinite() ? new BigDecimal(value.toString()).toPlainString() : value.toString();
    }

    private static String binary(BsonBinary value) {
        return value.getType() == BsonBinarySubType.UUID_STANDARD.getValue() && value.getData().length == 16
                ? value.asUuid().toString()
                : HexFormat.of().formatHex(value.getData());
    }

    /** Counts all bytes, and keeps none beyond the limit. */
    private static final class Appender extends OutputStream {
        private final Bytes out;
        private final long limit;
        private long length;

        Appender(Bytes out, long limit) {
            this.out = out;
            this.limit = limit;
        }

        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] source, int offset, int count) {
            length += count;
            if (length <= limit) {
                out.append(source, offset, count);
            }
        }
    }
}
