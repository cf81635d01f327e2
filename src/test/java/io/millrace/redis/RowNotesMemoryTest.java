package io.millrace.redis;

import static io.millrace.redis.Samples.hashes;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.api.sync.RedisCommands;
import io.millrace.fixture.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class RowNotesMemoryTest {

    @Test
    void theNotesOf800000EmbeddedRowsTakeLessThan25Megabytes() {
        try (RedisServer server = RedisServer.start();
                Sender sender = new Sender(server.credentials(), hashes("t"))) {
            RedisCommands<String, String> redis = server.commands();
            long before = Long.parseLong(server.info("used_memory"));

            new EmbedNotes(sender).write(1, 800_001);

            long used = Long.parseLong(server.info("used_memory")) - before;
            List<String> keys = redis.keys(EmbedNotes.NAME + ":*");
            long largest = keys.stream().mapToLong(redis::memoryUsage).max().orElseThrow();
            System.out.printf("%,d bytes in %,d keys, of which the largest has %,d%n", used, keys.size(), largest);
            assertThat(used).isLessThan(25_000_000);
            assertThat(largest).isLessThan(64_000);
        }
    }
}
