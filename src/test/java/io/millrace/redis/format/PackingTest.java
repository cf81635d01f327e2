package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PackingTest {

    @Test
    void theStoredFormNeverChanges() {
        assertThat(packed("p1.1:\0\1\0\0\0\006800000")).isEqualTo("70312e313afe06a2800000");
        assertThat(packed("\0".repeat(20) + "\0\1\0\0\0\00512345")).isEqualTo("92fe05a1123450");
        assertThat(packed("1:123-\u00e4\u00f6-00ff")).isEqualTo("313a3132332de1e4f62da000ff");
        assertThat(packed("\u00e4x\u00e4x")).isEqualTo("ffe478e478");
    }

    @Test
    void anyBytesComeBackAndGrowByOneAtMost() {
        List<String> pieces = List.of("\0", "\0\1\0\0\0", "\1", "7", "f", "F", "g", "\u0080", "\u00fe", "\u00ff");
        Random random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            StringBuilder text = new StringBuilder();
            for (int piece = random.nextInt(6); piece > 0; piece--) {
                text.append(pieces.get(random.nextInt(pieces.size()))
                        .repeat(1 + random.nextInt(random.nextBoolean() ? 4 : 80)));
            }
            byte[] plain = text.toString().getBytes(ISO_8859_1);
            byte[] packed = Packing.pack(plain);
            assertThat(packed.length).isLessThanOrEqualTo(plain.length + 1);
            assertThat(Packing.unpack(packed)).isEqualTo(plain);
        }
    }

    @Test
    void aCodeThatIsCutShortGivesNothing() {
        for (String text : List.of("x123456", "x\u00e4\u00f6")) {
            byte[] packed = Packing.pack(text.getBytes(ISO_8859_1));
            assertThat(Packing.unpack(Arrays.copyOf(packed, packed.length - 1))).isEmpty();
        }
    }

    private static String packed(String text) {
        return HexFormat.of().formatHex(Packing.pack(text.getBytes(ISO_8859_1)));
    }
}
