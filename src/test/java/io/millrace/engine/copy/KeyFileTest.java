package io.millrace.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class KeyFileTest {
    @Test
    void knowsExactlyItsKeysAcrossSeveralRunsAndLeavesNoFile(@TempDir Path folder) {
        KeyFile keys = new KeyFile(folder);
        int count = 1_400_000;
        for (int i = 0; i < count; i++) {
            keys.add(key(2 * i));
            if (i < 200_000 && i % 5000 == 0) {
                keys.compact();
            }
        }

        assertThat(IntStream.range(0, 2 * count).filter(i -> keys.contains(key(i)) != (i % 2 == 0)))
                .isEmpty();
        assertThat(folder).isEmptyDirectory();
    }

    private static byte[] key(int id) {
        return ("t:" + id).getBytes(UTF_8);
    }
}
