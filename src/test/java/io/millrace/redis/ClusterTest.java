package io.millrace.redis;

import static io.millrace.redis.Samples.UNCHANGED;
import static io.millrace.redis.Samples.delete;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.inserts;
import static io.millrace.redis.Samples.row;
import static io.millrace.redis.Samples.stream;
import static io.millrace.redis.Samples.update;
import static io.millrace.redis.Sender.CHECKPOINT;
import static io.millrace.redis.Sender.problemOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.KillArgs;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Row;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.Problem.Code;
import io.millrace.redis.TargetSession.Found;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.HashSlots;
import io.millrace.redis.connection.NamedClients;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterTest {
    @AutoClose
    private static final RedisCluster CLUSTER = RedisCluster.start();

    @BeforeEach
    void empty() {
        CLUSTER.primaries().forEach(primary -> primary.commands().flushall());
    }

    @Test
    void oneHostIsEnoughAndASweepSeesEveryPrimary() {
        Destination table = hashes("t", "ttlSeconds=3600");
        try (Sender sender = new Sender(CLUSTER.nodes().get(0).credentials(), table)) {
            sender.write(inserts(1, 300));
            assertThat(CLUSTER.hashes("t:")).hasSize(300);
            assertThat(CLUSTER.commands().ttl("t:7")).isPositive();

            List<byte[]> orphans = new ArrayList<>();
            sender.findOrphans(
                    Footprint.of(table, Samples.SHAPE), key -> new String(key, UTF_8).equals("t:9"), orphans::addAll);
            sender.write(Set.of(), (encoder, out) -> orphans.forEach(key -> encoder.remove(key, out)));
            assertThat(CLUSTER.hashes("t:")).containsOnlyKeys("t:9");

            assertThat(sender.open(null, Set.of()).checkpoint().parts()).containsEntry("t", Sender.FOLLOWING);
            sender.target.dropCheckpoint();
            assertThat(CLUSTER.commands().keys("*")).containsExactly("t:9");
        }
    }

    @Test
    void aSweepDoesNotCountWhileASlotIsMigrating() {
        Destination table = hashes("t");
        try (Sender sender = new Sender(CLUSTER.credentials(), table)) {
            sender.write(inserts(1, 10));
            List<byte[]> orphans = new ArrayList<>();
            Runnable sweep =
                    () -> sender.findOrphans(Footprint.of(table, Samples.SHAPE), key -> false, orphans::addAll);

            RedisCluster.Migration migration = CLUSTER.beginMigration(RedisCluster.slot("t:7"));
            try {
                assertThat(problemOf(sweep::run).message()).contains("moving during a sweep");
            } finally {
                migration.finish();
            }

            orphans.clear();
            sweep.run();
            assertThat(orphans).hasSize(10);
        }
    }

    @Test
    void everySlotHasAKeyOfOurs() {
        assertThat(IntStream.range(0, 16_384))
                .allMatch(slot -> RedisCluster.slot(HashSlots.keyIn(slot, CHECKPOINT)) == slot);
    }

    @Test
    void writesKeepTheirOrderInASlotThatIsHalfMigrated() {
        try (Sender sender = new Sender(CLUSTER.credentials(), hashes("{half}", "nullValue=OMIT"))) {
            sender.write(inserts(1, 20));
            RedisCluster.Migration migration = CLUSTER.beginMigration(RedisCluster.slot("half"));
            migration.moveKeys(10);
            List<Change> changes = new ArrayList<>();
            for (int id = 1; id <= 30; id++) {
                changes.addAll(List.of(insert(id, "first", 1), delete(-id), delete(id), insert(id, "last", null)));
            }
            sender.write(changes.toArray(Change[]::new));
            migration.finish();
            sender.write(update(Row.NONE, row(1, UNCHANGED, null)));
        }
        assertThat(CLUSTER.hashes("{half}"))
                .hasSize(30)
                .allSatisfy((key, hash) ->
                        assertThat(hash).containsEntry("v", "last").doesNotContainKey("n"));
    }

    @Test
    void reshardingUnderLoadLosesAndRepeatsNothing() {
        Destination moving = stream("t", "streamKey=a{b}c");
        try (Sender mirror = new Sender(CLUSTER.credentials(), hashes("{b}"), hashes("spread"));
                Sender streams = Sender.ofAnotherAgent(CLUSTER.credentials(), moving, stream("still"))) {
            CompletableFuture<Void> resharding = CompletableFuture.runAsync(() -> {
                CLUSTER.moveSlot(RedisCluster.slot("b"));
                CLUSTER.moveSlot(RedisCluster.slot(CHECKPOINT));
                CLUSTER.moveSlot(RedisCluster.slot("b"));
            });
            int count = 0;
            for (int afterwards = 0; afterwards < 3; afterwards += resharding.isDone() ? 1 : 0) {
                count++;
                Change change = update(row(count - 1, UNCHANGED, UNCHANGED), row(count, "v", count));
                mirror.send(change, insert(-1, "v", count));
                streams.send(insert(count, "v", 0));
            }
            resharding.join();
            mirror.session.check();
            streams.session.check();

            assertThat(CLUSTER.hashes("{b}")).containsOnlyKeys("{b}:-1", "{b}:" + count);
            assertThat(CLUSTER.commands().hget("{b}:-1", "n")).isEqualTo("" + count);
            assertThat(CLUSTER.hashes("spread")).containsOnlyKeys("spread:-1", "spread:" + count);
            assertThat(CLUSTER.entries("a{b}c").stream().map(entry -> Integer.valueOf(entry.get("id"))))
                    .containsExactlyElementsOf(
                            IntStream.rangeClosed(1, count).boxed().toList());
            assertThat(mirror.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(streams.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(streams.reached("t")).isEqualTo(count);
        }
    }

    @Test
    void aMigrationThatNeverEndsIsNamed() {
        Credentials hasty = Samples.with(CLUSTER.credentials(), "", "commandTimeoutSeconds=1");
        try (Sender sender = new Sender(hasty, stream("stuck"))) {
            sender.write(insert(1, "a", 0));
            RedisCluster.Migration migration = CLUSTER.beginMigration(RedisCluster.slot("s:stuck"));
            // The slot also has the stream's note, which a batch does not need, so one key might not be enough.
            migration.moveKeys(2);
            assertThat(problemOf(() -> sender.write(insert(2, "b", 0))).message())
                    .contains("migrating");
            migration.finish();

            sender.reopen();
            assertThat(sender.reached("stuck")).isEqualTo(1);
            assertThat(CLUSTER.commands().xlen("s:stuck")).isEqualTo(1);
        }
    }

    @Test
    void anyShardThatIsEmptiedIsNoticed() {
        try (Sender sender = new Sender(CLUSTER.credentials(), hashes("t"))) {
            for (RedisServer primary : CLUSTER.primaries()) {
                sender.write(inserts(1, 30));
                primary.commands().flushall();
                assertThat(problemOf(sender.session::check).code()).isEqualTo(Code.TARGET_LOST_DATA);
                assertThat(sender.reopen().found()).isEqualTo(Found.LOST);
                assertThat(sender.session.checkpoint().parts()).isEmpty();
            }
        }
    }

    @Test
    void anEmptiedShardCostsOnlyItsOwnStreams() {
        Destination[] streams =
                IntStream.range(0, 12).mapToObj(i -> stream("t" + i)).toArray(Destination[]::new);
        try (Sender sender = new Sender(CLUSTER.credentials(), streams)) {
            for (RedisServer primary : CLUSTER.primaries()) {
                sender.write(insert(1, "a", 0));
                long step = sender.reached("t0");
                primary.commands().flushall();
                assertThat(problemOf(sender.session::check).code()).isEqualTo(Code.TARGET_LOST_DATA);
                assertThat(sender.reopen().found()).isEqualTo(Found.BEHIND);
                for (Destination stream : streams) {
                    assertThat(sender.reached(stream.partId()))
                            .isEqualTo(CLUSTER.commands().exists(stream.streamKey()) == 1 ? step : -1);
                }
            }
        }
    }

    @Test
    void aBatchThatReachedOnlySomeSlotsLeavesEachStreamWhereItIs() {
        Destination[] streams =
                IntStream.range(0, 12).mapToObj(i -> stream("t" + i)).toArray(Destination[]::new);
        try (Sender sender = new Sender(CLUSTER.credentials(), streams)) {
            sender.write(insert(1, "a", 0));
            CLUSTER.commands().set("s:t0", "foreign");
            assertThat(problemOf(() -> sender.write(insert(2, "b", 0))).code()).isEqualTo(Code.TARGET_WRONG_TYPE);

            assertThat(sender.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t0")).isEqualTo(1);
            List<Long> reached = IntStream.range(1, 12)
                    .mapToObj(i -> sender.reached("t" + i))
                    .toList();
            assertThat(reached)
                    .contains(1L, 2L)
                    .isEqualTo(IntStream.range(1, 12)
                            .mapToObj(i -> CLUSTER.commands().xlen("s:t" + i))
                            .toList());
        }
    }

    @Test
    void aDeposedWriterWritesNothingMore() {
        for (Destination destination : List.of(hashes("t"), stream("t"))) {
            empty();
            try (Sender deposed = new Sender(CLUSTER.credentials(), destination);
                    Sender successor = new Sender(CLUSTER.credentials(), destination)) {
                assertThat(problemOf(() -> deposed.write(insert(1, "a", 0))).code())
                        .isEqualTo(Code.CONFLICT);
                successor.session.check();
                assertThat(CLUSTER.commands().keys("*")).allMatch(key -> key.startsWith(CHECKPOINT));
            }
        }
    }

    @Test
    void thePrintedAccessIsEnoughAndASmallAccountConverges() {
        Destination table = hashes("t");
        Map<String, String> accounts = Map.of(
                "full",
                AclLine.of("", List.of(table)).accessString() + " " + NamedClients.COMMANDS,
                "small",
                "on ~t:* +hset +del +cluster|slots");
        accounts.forEach((user, rules) -> {
            empty();
            CLUSTER.nodes()
                    .forEach(node -> node.call("ACL SETUSER " + user + " >" + RedisServer.PASSWORD + " " + rules));
            try (Sender sender = new Sender(Samples.with(CLUSTER.credentials(), user), table)) {
                sender.write(inserts(1, 30));
                sender.write(delete(1));
                sender.session.check();
                assertThat(sender.session.account().exactlyOnce()).isEqualTo(user.equals("full"));
                assertThat(CLUSTER.hashes("t:")).hasSize(29);
            }
        });
    }

    @Test
    void aShardThatFailsOverToAReplicaThatIsBehindIsReplayed() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas();
                Sender mirror = new Sender(cluster.credentials(), hashes("t", "waitReplicas=1"));
                Sender streams = Sender.ofAnotherAgent(cluster.credentials(), stream("t", "waitReplicas=1"))) {
            mirror.write(inserts(1, 30));
            streams.write(insert(1, "a", 0));
            mirror.reopenWith(hashes("t"));
            streams.reopenWith(stream("t"));
            RedisServer primary = cluster.owner(RedisCluster.slot("s:t"));
            RedisServer replica = cluster.replicaOf(primary);
            replica.awaitLevelWith(primary);
            replica.commands().configSet("masterauth", "wrong");
            replica.commands().configSet("masteruser", "nobody");

            primary.commands().clientKill(KillArgs.Builder.typeSlave());
            Waits.await().until(() -> replica.info("master_link_status").equals("down"));
            mirror.write(inserts(31, 60));
            streams.write(insert(2, "b", 0));
            cluster.crashAndFailOver(primary);

            problemOf(mirror.session::check);
            assertThat(mirror.reopen().found()).isEqualTo(Found.BEHIND);
            assertThat(mirror.reached("t")).isEqualTo(1);
            assertThat(streams.reopen().found()).isEqualTo(Found.BEHIND);
            assertThat(streams.reached("t")).isEqualTo(1);
            streams.write(insert(2, "b", 0));
            assertThat(cluster.entries("s:t")).hasSize(2);
        }
    }
}
