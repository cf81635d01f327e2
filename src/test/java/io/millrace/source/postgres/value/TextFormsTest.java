package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.source.postgres.connection.ServerEncoding;
import io.millrace.util.Bytes;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

/** Random values are written as the server writes them, and must read back the same. */
class TextFormsTest {
    private static final List<String> PIECES = List.of(
            "a", "N", "NULL", "\\", "\\N", "\t", "\n", "\r", "\b", "\f", "\013", "\001", "\"", "{", "}", ",", " ", "é",
            "😀");
    private static final PgType TEXT = PgType.UNKNOWN;
    private static final PgType TEXTS =
            new PgType(DataType.ARRAY, "text[]", "", "=", false, TEXT, ',', List.of(), null, false);
    private static final PgType DATE =
            new PgType(DataType.LOCAL_DATE, "date", "", "=", false, null, ',', List.of(), null, false);
    private static final int ROUNDS = 5000;

    private final Random random = new Random(1);

    @Test
    void copyLines() {
        for (int round = 0; round < ROUNDS; round++) {
            int columns = 1 + random.nextInt(5);
            Row.Builder expected = new Row.Builder();
            StringJoiner line = new StringJoiner("\t", "before", "\nafter");
            for (int i = 0; i < columns; i++) {
                String value = value();
                line.add(value == null ? "\\N" : copyField(value));
                if (value == null) {
                    expected.addNull();
                } else {
                    expected.add(value);
                }
            }
            byte[] bytes = line.toString().getBytes(UTF_8);

            Row row = new CopyText(
                            Collections.nCopies(columns, TEXT), new CellReader(ServerEncoding.UTF8, RowLimit.ofHeap()))
                    .read(ByteBuffer.wrap(bytes, 6, bytes.length - 11));

            assertThat(row).hasToString(expected.build().toString());
        }
    }

    @Test
    void arrayLiterals() {
        for (int round = 0; round < ROUNDS; round++) {
            List<Object> array = new ArrayList<>();
            String literal = array(random.nextInt(3), array);

            String json = convert(TEXTS, (random.nextBoolean() ? "[-1:3]=" : "") + literal);

            assertThat(JsonMapper.shared().readValue(json, Object.class))
                    .as(literal)
                    .isEqualTo(array);
            assertThat(convert(TEXTS, InputText.of(TEXTS, json))).isEqualTo(json);
        }
    }

    @Test
    void datesOfEveryEra() {
        for (int round = 0; round < ROUNDS; round++) {
            LocalDate date = LocalDate.ofYearDay(
                    random.nextInt(-4712, random.nextBoolean() ? 3 : 20_000), 1 + random.nextInt(365));
            int year = date.getYear();
            String text = String.format(
                    Locale.ROOT,
                    year > 0 ? "%04d-%02d-%02d" : "%04d-%02d-%02d BC",
                    year > 0 ? year : 1 - year,
                    date.getMonthValue(),
                    date.getDayOfMonth());

            assertThat(convert(DATE, text)).isEqualTo(date.toString());
            assertThat(InputText.of(DATE, date.toString())).isEqualTo(text);
        }
    }

    private String array(int depth, List<Object> items) {
        StringJoiner literal = new StringJoiner(",", "{", "}");
        for (int left = random.nextInt(4); left > 0; left--) {
            if (depth > 0) {
                List<Object> inner = new ArrayList<>();
                literal.add(array(depth - 1, inner));
                items.add(inner);
            } else {
                String value = value();
                literal.add(value == null ? "NULL" : arrayElement(value));
                items.add(value);
            }
        }
        return literal.toString();
    }

    private String value() {
        if (random.nextInt(6) == 0) {
            return null;
        }
        StringBuilder value = new StringBuilder();
        random.ints(random.nextInt(5), 0, PIECES.size()).forEach(piece -> value.append(PIECES.get(piece)));
        return value.toString();
    }

    private static String copyField(String value) {
        return value.replace("\\", "\\\\")
                .replace("\t", "\\t")
                .replace("\n", "\\n")
                .replace("\r", "\\r")
                .replace("\b", "\\b")
                .replace("\f", "\\f")
                .replace("\013", "\\v");
    }

    private static String arrayElement(String value) {
        boolean bare = value.matches("[^\\s\"\\\\{},]+") && !value.equalsIgnoreCase("NULL");
        return bare ? value : '"' + value.replaceAll("[\"\\\\]", "\\\\$0") + '"';
    }

    private static String convert(PgType type, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        Bytes out = new Bytes(1);
        ValueConverter.append(type, bytes, 0, bytes.length, out);
        return out.toString();
    }
}
