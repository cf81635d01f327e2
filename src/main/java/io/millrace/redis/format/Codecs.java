package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.model.change.DataType;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.util.JsonStrings;
import java.io.ObjectStreamConstants;
import java.math.BigDecimal;
import java.util.HexFormat;
import org.springframework.util.SerializationUtils;

/** Encodes texts and values with an output's codec. Nothing here ever deserializes a Java object. */
public final class Codecs {

    private Codecs() {}

    /** Returns the encoding that binary values have inside a text under that codec. */
    static BinaryEncoding binary(Codec codec, BinaryEncoding setting) {
        return switch (codec) {
            case STRING -> setting;
            case BYTE -> BinaryEncoding.RAW;
            case JSON, JAVA_OBJECT -> setting == BinaryEncoding.RAW ? BinaryEncoding.HEX : setting;
        };
    }

    public static byte[] text(Codec codec, String text) {
        return switch (codec) {
            case STRING, BYTE -> text.getBytes(UTF_8);
            case JSON -> JsonStrings.quote(text).getBytes(UTF_8);
            case JAVA_OBJECT -> serialize(text);
        };
    }

    /** Serializes a value as the class that JDBC would give it. Times and documents are serialized as strings. */
    static byte[] javaObject(DataType type, String text) {
        return serialize(
                switch (type) {
                    case BOOLEAN -> Boolean.valueOf(text);
                    case SHORT -> Short.valueOf(text);
                    case INT -> Integer.valueOf(text);
                    case LONG -> Long.valueOf(text);
                    case FLOAT -> Float.valueOf(text);
                    case DOUBLE -> Double.valueOf(text);
                    // A BigDecimal cannot hold NaN or Infinity.
                    case BIG_DECIMAL ->
                        Character.isDigit(text.charAt(text.length() - 1)) ? new BigDecimal(text) : Double.valueOf(text);
                    case BYTE_ARRAY -> HexFormat.of().parseHex(text);
                    default -> text;
                });
    }

    /** Cuts the text out of a serialized string without deserializing it. The result is good only for comparisons. */
    public static byte[] textInJavaString(byte[] serialized) {
        int header = serialized.length > 4 && serialized[4] == ObjectStreamConstants.TC_LONGSTRING ? 13 : 7;
        return new String(serialized, ISO_8859_1)
                .substring(Math.min(header, serialized.length))
                .getBytes(UTF_8);
    }

    private static byte[] serialize(Object value) {
        return requireNonNull(SerializationUtils.serialize(value));
    }
}
