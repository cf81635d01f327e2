package io.millrace.redis;

import static io.millrace.model.pipeline.Output.Type.HASH;
import static io.millrace.model.pipeline.Output.Type.INVALIDATE;
import static io.millrace.model.pipeline.Output.Type.LIST;
import static io.millrace.model.pipeline.Output.Type.SET;
import static io.millrace.model.pipeline.Output.Type.STRING;
import static io.millrace.model.pipeline.Output.Type.ZSET;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.parts;
import static io.millrace.redis.Samples.row;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Output;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EvictingServerTest {

    @AutoClose
    private final RedisServer server = RedisServer.start("maxmemory 50mb", "maxmemory-policy allkeys-lru");

    @Test
    void onlyOutputsThatEvictionWouldMakeWrongAreRefused() {
        Map<Output.Builder, String> harms = Map.of(
                Output.of(STRING, "by:{v}").value("{id}"), "wrong row",
                Output.of(STRING, "by:{v}:{id}"), "wrong row",
                Output.of(SET, "tags:{id}").value("{v}"), "wrong row",
                Output.of(SET, "in:{n}").value("{id}"), "come back with only",
                Output.of(ZSET, "ranks").value("{id}").score("{n}"), "come back with only",
                Output.of(HASH, "names").field("{id}").value("{v}"), "come back with only");
        try (Target target = Sender.target(server.credentials())) {
            harms.forEach((output, harm) -> {
                List<Destination> parts = List.of(parts(Output.of(HASH, "c:{id}"), output));
                Problem refusal = problemOf(() -> target.validate(parts));
                assertThat(refusal.message()).contains(output.build().key(), harm);
                assertThat(refusal.remedy()).contains("noeviction", "volatile", "allowEviction");
                assertThat(target.preflight(parts)).contains(new Finding(Finding.Outcome.FAILED, refusal));
                target.validate(List.of(parts(hashes("t", "allowEviction=true"), output)));
            });
            target.validate(List.of(parts(
                    Output.of(STRING, "doc:{id}"),
                    Output.of(HASH, "c:{id}").field("name").value("{v}"),
                    Output.of(INVALIDATE, "page:{v}"),
                    Output.of(LIST, "recent").value("{id}"))));
        }
    }

    @Test
    void aRunningPartShowsTheErrorForAsLongAsThePolicyLasts() {
        try (Sender sender = new Sender(server.credentials(), IndexedTable.INDEXED)) {
            sender.session.check();
            assertThat(sender.session.keyConflicts().get("t").message()).contains("by-v:{v}");
            assertThat(sender.session.obstacles()).isEmpty();

            server.commands().configSet("maxmemory-policy", "volatile-lru");

            Waits.await().pollInSameThread().untilAsserted(() -> {
                sender.session.check();
                assertThat(sender.session.keyConflicts()).isEmpty();
            });
        }
    }

    @Test
    void verifyFindsASharedKeyThatCameBackInPartAndPassesOverAnEvictedRow() {
        Destination part = parts(
                hashes("t", "allowEviction=true"),
                Output.of(HASH, "c:{id}"),
                Output.of(SET, "in:{n}").value("{id}"))[0];
        try (Sender sender = new Sender(server.credentials(), part)) {
            sender.write(insert(1, "a", 7));
            server.commands().del("c:1", "in:7");
            sender.write(insert(2, "b", 7));

            assertThat(new Mirror(sender, part).repair(row(1, "a", 7), row(2, "b", 7)))
                    .containsExactly("missing in:7 1");
            assertThat(server.commands().smembers("in:7")).containsOnly("1", "2");
        }
    }
}
