package io.millrace.redis;

import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.parts;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.model.pipeline.Output;
import org.junit.jupiter.api.Test;

class RepeatsTest {
    @Test
    void aRepeatThatStillWaitsAtAStopIsSent() {
        Destination[] cache =
                parts(Output.of(Output.Type.INVALIDATE, "user:{id}").repeatAfterMs(60_000L));
        try (RedisDatabase keyspace = RedisServer.shared().createDatabase()) {
            try (Sender sender = new Sender(keyspace.credentials(), cache)) {
                sender.write(insert(1, "a", 0));
                keyspace.commands().set("user:1", "read before the change");
            }

            assertThat(keyspace.commands().exists("user:1")).isZero();
        }
    }
}
