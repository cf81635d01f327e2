package io.millrace.redis;

import static io.millrace.redis.Samples.column;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.row;
import static io.millrace.redis.Samples.shape;
import static io.millrace.redis.Samples.stream;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.redis.format.KeyPattern;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.rules.KeySpace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeysTest {
    private static final Column INT = column("i", DataType.INT);
    private static final Column TEXT = column("s", DataType.STRING);
    private static final Column UUID = column("u", DataType.STRING, "uuid");
    private static final Column DATE = column("d", DataType.LOCAL_DATE);

    private static final List<Values> VALUES = List.of(
            new Values(TEXT, "", ":", "::", "-", "_", "/", "\\", "\\:", "a", "a:", ":a", "1", "-1", "é", "\\\\", "1-1"),
            new Values(INT, "0", "1", "-1", "11", "2147483647", "-2147483648"),
            new Values(column("l", DataType.LONG), "1", "9223372036854775807", "-9223372036854775808"),
            new Values(UUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
            new Values(DATE, "2024-06-10", "-0199-01-01", "+12000-01-01", "infinity", "-infinity"),
            new Values(column("f", DataType.DOUBLE), "1", "-0", "1.5", "1e-05", "1e+20", "NaN", "-Infinity"),
            new Values(column("n", DataType.BIG_DECIMAL), "23.50", "-1", "NaN"),
            new Values(column("y", DataType.BOOLEAN), "true", "false"),
            new Values(column("t", DataType.LOCAL_TIME), "12:00:00", "24:00:00", "12:00:00.25"),
            new Values(column("z", DataType.OFFSET_TIME), "12:00:00Z", "12:00:00-02:00", "12:00:00+02:00:11"),
            new Values(column("a", DataType.OFFSET_DATE_TIME), "2024-06-10T12:44:33.5Z", "-infinity"),
            new Values(column("w", DataType.LOCAL_DATE_TIME), "2023-12-23T13:38:35"),
            new Values(column("r", DataType.ARRAY), "[]", "[-1,\"a:/_\"]"),
            new Values(column("b", DataType.BYTE_ARRAY), "", "ff", "ffffff", "3a", "5c", "2f2d5f"));

    @Test
    void noTwoRowsShareAKeyAndEachKeyFitsItsPattern() {
        Random random = new Random(7);
        for (int table = 0; table < 150; table++) {
            List<Values> columns = Stream.generate(
                            () -> pick(random, random.nextBoolean() ? VALUES.subList(0, 2) : VALUES))
                    .limit(1 + random.nextInt(3))
                    .toList();
            Column[] types = columns.stream().map(Values::column).toArray(Column[]::new);
            KeyNaming naming = new KeyNaming(
                    "", "", "p", pick(random, List.of("", "x")), pick(random, List.of("::", ":", "-", "_", "/")));
            BinaryEncoding binary = pick(random, List.of(BinaryEncoding.values()));
            KeyWriter writer = new KeyWriter(naming, shape(types.length, types).keys(), binary);
            Predicate<byte[]> fits =
                    KeyPattern.of(naming, List.of(types), binary).matcher();

            Map<String, List<String>> rows = new HashMap<>();
            for (int i = 0; i < 200; i++) {
                List<String> cells = columns.stream()
                        .map(values -> pick(random, List.of(values.texts)))
                        .toList();
                byte[] key = writer.of(row(cells.toArray())).toByteArray();
                assertThat(fits.test(key)).as("%s under %s", cells, naming).isTrue();
                assertThat(rows.computeIfAbsent(new String(key, ISO_8859_1), text -> cells))
                        .isEqualTo(cells);
            }
        }
    }

    @Test
    void aPatternAcceptsExactlyWhatCouldBeWritten() {
        KeyNaming naming = new KeyNaming("", "", "p", "", "-");
        KeyWriter writer = new KeyWriter(naming, shape(2, TEXT, INT).keys(), BinaryEncoding.HEX);
        Set<String> written = new HashSet<>();
        List<String> numbers = allTexts(4).stream()
                .filter(text -> text.matches("-?[01]+") && text.equals("" + Integer.parseInt(text)))
                .toList();
        for (String text : allTexts(3)) {
            numbers.forEach(number -> written.add(writer.of(row(text, number)).toString()));
        }
        Predicate<byte[]> fits =
                KeyPattern.of(naming, List.of(TEXT, INT), BinaryEncoding.HEX).matcher();
        assertThat(allTexts(5))
                .map(text -> "p-" + text)
                .allMatch(key -> fits.test(key.getBytes(UTF_8)) == written.contains(key));
    }

    @Test
    void overlapFollowsTheKeysTypes() {
        KeySpace archive = space("t:archive", INT);
        assertThat(space("t", INT).overlaps(archive)).isFalse();
        assertThat(space("t", TEXT).overlaps(archive)).isTrue();
        assertThat(space("t", TEXT, INT).overlaps(archive)).isTrue();
        assertThat(space("t", INT, INT).overlaps(space("t:2024", INT))).isTrue();
        assertThat(space("t", UUID).overlaps(space("t", INT))).isFalse();
        assertThat(space("t", DATE).overlaps(space("t", DATE))).isTrue();
    }

    @Test
    void streamsMayBeSharedButNotStandAmongHashes() {
        KeySpace stream = KeySpace.of(stream("t"), Samples.SHAPE);
        assertThat(stream.overlaps(stream)).isFalse();
        assertThat(stream.overlaps(space("s", TEXT))).isTrue();
        assertThat(stream.overlaps(space("s", INT))).isFalse();
    }

    @Test
    void findsTheOneOverlapAmongFiveThousandEntities() {
        List<KeySpace> spaces = new ArrayList<>(
                IntStream.range(0, 5000).mapToObj(i -> space("table" + i, TEXT)).toList());
        assertThat(KeySpace.firstOverlap(spaces)).isEmpty();
        spaces.add(space("table77:old", INT));
        assertThat(KeySpace.firstOverlap(spaces)).contains(new KeySpace.Overlap(spaces.get(77), spaces.get(5000)));
    }

    private static KeySpace space(String prefix, Column... keys) {
        RowShape shape = shape(keys.length, keys);
        return KeySpace.of(hashes(prefix), shape);
    }

    /** Up to that length, of the characters that matter. */
    private static List<String> allTexts(int length) {
        List<String> texts = new ArrayList<>(List.of(""));
        for (int i = 0; texts.get(i).length() < length; i++) {
            for (String next : List.of("a", "0", "1", "-", "\\")) {
                texts.add(texts.get(i) + next);
            }
        }
        return texts;
    }

    private static <T> T pick(Random random, List<T> options) {
        return options.get(random.nextInt(options.size()));
    }

    private record Values(Column column, String... texts) {}
}
