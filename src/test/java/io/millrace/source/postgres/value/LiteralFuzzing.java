package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.postgres.connection.ServerEncoding;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/**
 * The fuzz targets for PostgreSQL's text forms. Each uses its input twice: as values, which are printed as the server prints them
 * and must be read back unchanged, and as the server's text itself.
 */
public final class LiteralFuzzing {
    public static final CellReader CELLS = new CellReader(ServerEncoding.UTF8, RowLimit.ofHeap());

    private static final PgType TEXT = type(DataType.STRING, false, null);
    private static final PgType HSTORE = type(DataType.MAP, true, null);
    private static final List<PgType> SCALARS = Stream.concat(
                    Stream.of(TEXT, HSTORE),
                    Stream.of(
                                    DataType.BOOLEAN,
                                    DataType.BYTE_ARRAY,
                                    DataType.DOUBLE,
                                    DataType.BIG_DECIMAL,
                                    DataType.LOCAL_DATE,
                                    DataType.LOCAL_DATE_TIME,
                                    DataType.OFFSET_TIME,
                                    DataType.OFFSET_DATE_TIME)
                            .map(type -> type(type, false, null)))
            .toList();

    private LiteralFuzzing() {}

    /** The digits 0 to 9 choose a scalar type, and the letters from 'a' on an array of it. */
    public static PgType typeFor(int code) {
        return code < 'a'
                ? SCALARS.get(Math.floorMod(code - '0', SCALARS.size()))
                : type(DataType.ARRAY, false, SCALARS.get((code - 'a') % SCALARS.size()));
    }

    /** The first three bytes choose the columns' types. */
    public static void copyLine(byte[] input) {
        List<String> values = values(input);
        String line = values.stream()
                .map(value -> value.replace("\\", "\\\\")
                        .replace("\t", "\\t")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r"))
                .collect(joining("\t", "", "\n"));
        Row row = mustRead(() -> new CopyText(values.stream().map(value -> TEXT).toList(), CELLS)
                .read(ByteBuffer.wrap(line.getBytes(UTF_8))));
        assertThat(IntStream.range(0, row.size()).mapToObj(row::text)).isEqualTo(values);

        if (input.length > 3) {
            new CopyText(List.of(typeFor(input[0]), typeFor(input[1]), typeFor(input[2])), CELLS)
                    .read(ByteBuffer.wrap(input, 3, input.length - 3));
        }
    }

    /** The first byte chooses the type. */
    public static void arrayOrHstore(byte[] input) {
        List<String> values = values(input);
        String array = values.stream()
                .map(value ->
                        value.matches("[^\\s{},\"\\\\]+") && !value.equalsIgnoreCase("NULL") ? value : quote(value))
                .collect(joining(",", "{", "}"));
        assertThat(JsonMapper.shared().readValue(json(typeFor('a'), array), String[].class))
                .containsExactlyElementsOf(values);
        String last = values.get(values.size() - 1);
        String hstore = quote("k" + values.get(0)) + "=>" + quote(last) + ", \"n\"=>NULL";
        assertThat(JsonMapper.shared()
                        .readTree(json(HSTORE, hstore))
                        .get("k" + values.get(0))
                        .asString())
                .isEqualTo(last);

        if (input.length > 0) {
            String line = new String(input, 1, input.length - 1, ISO_8859_1).replace("\\", "\\\\") + "\n";
            new CopyText(List.of(typeFor(input[0])), CELLS).read(ByteBuffer.wrap(line.getBytes(ISO_8859_1)));
        }
    }

    private static List<String> values(byte[] input) {
        return Stream.of(new String(input, UTF_8).split("[\0,]", -1))
                .map(value -> value.replace(';', ','))
                .toList();
    }

    private static String json(PgType type, String literal) {
        byte[] text = literal.getBytes(UTF_8);
        return mustRead(() -> {
                    Row.Builder row = new Row.Builder();
                    CELLS.add(type, text, 0, text.length, row);
                    return row.build();
                })
                .text(0);
    }

    private static Row mustRead(Supplier<Row> reading) {
        try {
            return reading.get();
        } catch (ProblemException refusal) {
            throw new AssertionError("A text as the server prints it was refused.", refusal);
        }
    }

    private static String quote(String value) {
        return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private static PgType type(DataType type, boolean hstore, PgType element) {
        return new PgType(type, "any", "", "=", hstore, element, ',', List.of(), null, false);
    }
}
