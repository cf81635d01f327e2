package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.problem.Problem;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeyConflictTest {
    @Test
    void aDamagedFieldNameCountsAsAnUntrackedClash() {
        assertThat(problemAt("h\0\0\0\3keymember").message()).contains("key member");

        for (String damaged : List.of("", "h\0", "?\0\0\0\0", "h\0\0\0\4key", "h\377\0\0\0", "h\177\377\377\377")) {
            assertThat(problemAt(damaged)).isEqualTo(KeyConflict.UNTRACKED);
        }
    }

    private static Problem problemAt(String place) {
        return KeyConflict.problem((KeyConflict.TOPIC + ":" + InternalKeys.PREFIX + place).getBytes(ISO_8859_1));
    }
}
