package io.millrace.redis;

import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.stream;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.RedisSentinel;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.redis.TargetSession.Found;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ServerFaultsTest {
    @Test
    void aFullRedisTakesNothingOfABatchAndGoesOnLater() {
        try (RedisServer server = RedisServer.start();
                Sender sender = new Sender(server.credentials(), stream("t"))) {
            sender.write(insert(1, "a", 0));
            server.commands().configSet("maxmemory", "1");
            assertThat(problemOf(() -> sender.write(insert(2, "b", 0))).code()).isEqualTo(Code.TARGET_FULL);
            assertThat(problemOf(sender::reopen).code()).isEqualTo(Code.TARGET_FULL);
            server.commands().configSet("maxmemory", "0");

            assertThat(sender.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t"))
                    .isEqualTo(1)
                    .isEqualTo(server.commands().xlen("s:t"));
        }
    }

    @Test
    void anEvictingRedisRefusesStreamsAndWarnsOfHashes() {
        try (RedisServer server = RedisServer.start("maxmemory 8mb", "maxmemory-policy allkeys-lru");
                Sender sender = new Sender(server.credentials(), hashes("h"), stream("t"))) {
            assertThat(problemOf(() -> sender.target.validate(List.of(stream("t"))))
                            .remedy())
                    .contains("allowEviction");
            sender.target.validate(List.of(hashes("h"), stream("t", "allowEviction=true")));
            assertThat(sender.session.obstacles()).containsOnlyKeys("t");

            // In the store, so that the checkpoint cannot be among the evicted.
            sender.reopenWith(hashes("h", "checkpoint=STORE"));
            sender.session.check();
            assertThat(sender.session.account().warnings()).isEmpty();
            for (int id = 0; id < 200; id++) {
                sender.write(insert(id, "x".repeat(100_000), 0));
            }
            for (int second = 0; second < 5; second++) {
                sender.session.check();
            }
            assertThat(sender.session.account().warnings())
                    .singleElement()
                    .asString()
                    .contains("evict");
        }
    }

    @Test
    void aRedisThatRestartsEmptyIsLost() {
        try (RedisServer server = RedisServer.start();
                Sender sender = new Sender(server.credentials(), hashes("t"))) {
            sender.write(insert(1, "a", 0));
            server.restart();
            assertThat(problemOf(sender.session::check).code()).isEqualTo(Code.UNREACHABLE);
            assertThat(sender.reopen().found()).isEqualTo(Found.LOST);
        }
    }

    @Test
    void aReplicaThatIsBehindSaysWhereItStands() {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica();
                Sender sender = new Sender(primary.credentials(), stream("t"));
                Target onReplica = Sender.target(replica.credentials())) {
            assertThat(problemOf(onReplica::test).message()).contains("replica");
            sender.write(insert(1, "a", 0));
            replica.awaitLevelWith(primary);
            replica.promote();
            sender.write(insert(2, "b", 0));

            for (int crashes = 0; crashes < 2; crashes++) {
                try (TargetSession session =
                        onReplica.open(List.of(stream("t")), sender.session.checkpoint(), Set.of())) {
                    assertThat(session.found()).isEqualTo(Found.BEHIND);
                    assertThat(session.checkpoint().live()).isEqualTo(Samples.at(1));
                }
            }
        }
    }

    @Test
    void aBatchCountsOnlyOnceTheReplicasHaveIt() {
        Destination careful = stream("t", "waitReplicas=1");
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica();
                Sender sender = new Sender(
                        Samples.with(primary.credentials(), "", "commandTimeoutSeconds=3"), stream("u"), careful)) {
            sender.write(insert(1, "a", 0));
            assertThat(replica.commands().xlen("s:t")).isEqualTo(1);
            replica.freeze();
            assertThat(problemOf(() -> sender.write(insert(2, "b", 0))).remedy())
                    .contains("waitReplicas");
            assertThat(problemOf(sender::reopen).remedy()).contains("waitReplicas");
            assertThat(sender.reached("t")).isEqualTo(1);
            replica.thaw();

            sender.reopen();
            assertThat(sender.reached("t"))
                    .isEqualTo(2)
                    .isEqualTo(replica.commands().xlen("s:t"));
        }
    }

    @Test
    void followsThePrimaryThatTheSentinelsName() {
        try (RedisSentinel sentinel = RedisSentinel.start();
                Sender sender = new Sender(sentinel.credentials(), stream("t", "waitReplicas=1"))) {
            sender.write(insert(1, "a", 0));
            sender.session.check();
            sender.reopenWith(stream("t"));
            sentinel.replica().awaitLevelWith(sentinel.primary());
            sentinel.failOver();
            assertThat(problemOf(sender.session::check).code()).isEqualTo(Code.UNREACHABLE);

            Waits.await().ignoreExceptions().untilAsserted(sender::reopen);
            sender.write(insert(2, "b", 0));
            assertThat(sentinel.entries("s:t")).hasSize(2);

            assertThat(testOf(sentinel, "sentinelMaster=other").message()).contains("'other'");
            assertThat(testOf(sentinel, "sentinelMaster=").remedy()).contains("sentinelMaster");
        }
    }

    @Test
    void aManagedRedisWithoutConfigAndAclIsExactlyOnce() {
        try (RedisServer server = RedisServer.start(
                        "rename-command CONFIG \"\"", "rename-command ACL \"\"", "rename-command CLUSTER \"\"");
                Sender sender = new Sender(server.credentials(), stream("t"))) {
            sender.write(insert(1, "a", 0));
            sender.session.check();
            assertThat(sender.session.account().exactlyOnce()).isTrue();
            assertThat(sender.target.preflight(List.of(stream("t"))))
                    .isNotEmpty()
                    .allMatch(finding -> finding.outcome() == Finding.Outcome.PASSED);
        }
    }

    private static Problem testOf(RedisSentinel sentinel, String option) {
        try (Target target = Sender.target(Samples.with(sentinel.credentials(), "", option))) {
            return problemOf(target::test);
        }
    }
}
