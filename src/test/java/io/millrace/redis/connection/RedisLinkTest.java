package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.TestLease;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.format.Structure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Pins what {@link ReplyCollector} assumes of Lettuce, and {@link DedicatedTemplate} of Spring Data Redis. */
class RedisLinkTest {
    private static final byte[] NO_MEMBER = {};

    @AutoClose
    private static final ClientThreads THREADS = new ClientThreads();

    private final TestLease lease = new TestLease();

    @AutoClose
    private final RedisDatabase redis = RedisServer.shared().createDatabase();

    @AutoClose
    private final Deployment deployment = THREADS.deployment(redis.credentials(), lease);

    private final ServerConnections servers = deployment.connect();
    private final RedisLink link = servers.first();

    @Test
    void aTransactionSpansRequestsThatAreBothUnderWay() {
        RedisLink.Pending first = link.send(new Request().add("MULTI").add("INCR", "n"));
        RedisLink.Pending second = link.send(new Request().add("INCR", "n").add("EXEC"));

        assertThat(first.replies()).extracting(Reply::text).containsExactly("OK", "QUEUED");
        assertThat(second.replies().get(1).items()).extracting(Reply::number).containsExactly(1L, 2L);
    }

    @Test
    void aReadLeavesTheConnectionWatchingWhatItWatched() {
        link.call("WATCH", "k");
        redis.commands().hset("k", "field", "changed");

        assertThat(servers.read(Read.textHash("k")).checked()).contains(Map.of("field", "changed"));
        assertThat(link.call(new Request().add("MULTI").add("DEL", "k").add("EXEC")))
                .last()
                .isEqualTo(new Reply.Nil());
    }

    @Test
    void anErrorInAPipelineAffectsOnlyItsOwnRead() {
        redis.commands().hset("a", "field", "1");
        redis.commands().set("b", "foreign");
        redis.commands().hset("c", "field", "3");

        List<Read.Result<Map<String, String>>> results =
                servers.read(List.of(Read.textHash("a"), Read.textHash("b"), Read.textHash("c")));

        assertThat(results.get(0).checked()).contains(Map.of("field", "1"));
        assertThat(results.get(1).status().isWrongType()).isTrue();
        assertThat(results.get(1).command()).isEqualTo("HGETALL");
        assertThat(results.get(2).checked()).contains(Map.of("field", "3"));
    }

    @Test
    void binaryKeysAndLargeValuesComeBackExactly() {
        byte[] key = {0, (byte) 0xff, '\r', '\n'};
        byte[] value = new byte[1 << 20];
        new Random(1).nextBytes(value);

        List<Reply> replies = servers.callOrThrow(
                List.of(RedisCommand.onKey("SET", key).withBytes(List.of(value)), RedisCommand.onKey("GET", key)));

        assertThat(((Reply.Text) replies.get(1)).bytes()).isEqualTo(value);
        assertThat(servers.read(Read.value(Structure.STRING, key, NO_MEMBER)).checked())
                .contains(value);
    }

    @Test
    void aStreamIsPagedInBothDirectionsWithoutGapsOrRepeats() {
        List<String> ids = new ArrayList<>();
        IntStream.range(0, 100).forEach(n -> ids.add(redis.commands().xadd("s", Map.of("n", "" + n))));
        StreamPages pages =
                new StreamPages("s", page -> servers.read(page).checked().orElseThrow());

        assertThat(pages.oldestFirst().map(StreamPages.Entry::id)).isEqualTo(ids);
        assertThat(pages.newestFirst(ids.get(9)).map(StreamPages.Entry::id))
                .containsExactlyElementsOf(IntStream.range(0, 90)
                        .mapToObj(back -> ids.get(99 - back))
                        .toList());
    }

    @Test
    void onlyAKeyThatExistsHasAnIdleTime() {
        redis.commands().set("k", "value");

        assertThat(servers.read(Read.idleTime("k")).checked()).isPresent();
        assertThat(servers.read(Read.idleTime("absent")).checked()).isEmpty();
    }

    @Test
    void closingEndsARequestThatIsUnanswered() {
        RedisLink.Pending blocked = link.send(new Request().add("BLPOP", "never", "0"));
        link.close();

        assertThatThrownBy(blocked::replies).hasMessageContaining("was lost");
        assertThatThrownBy(() -> servers.read(Read.textHash("k"))).hasMessageContaining("was lost");
    }

    @Test
    void nothingLeavesOnceTheLeaseIsLost() {
        ServerConnections other = deployment.connect();
        lease.lose();

        assertThatThrownBy(() -> link.call("SET", "k", "late")).isInstanceOf(ProblemException.class);
        assertThatThrownBy(() -> other.read(Read.exists("k".getBytes(UTF_8)))).isInstanceOf(ProblemException.class);
        assertThat(redis.commands().exists("k")).isZero();
    }
}
