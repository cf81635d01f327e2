package io.millrace.redis;

import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.inserts;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.KillArgs;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.problem.Problem.Code;
import io.millrace.redis.TargetSession.Found;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterFailoverTest {

    /** Three failovers share a cluster, which is slow to start: one for each shard. */
    @Test
    void aFailoverCostsACopyOnlyIfKeysThatWereMovedMayBeGone() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas("cluster-node-timeout 60000");
                Sender sender = new Sender(cluster.credentials(), hashes("{b}"))) {
            int slot = RedisCluster.slot("b");
            List<RedisServer> primaries = cluster.primaries();
            assertThat(cluster.owner(slot)).isEqualTo(primaries.get(0));

            // The replica never gets the keys, although a batch and a check follow the move.
            sender.write(inserts(1, 10));
            cutOffReplica(cluster, primaries.get(1));
            cluster.moveSlot(slot);
            sender.session.check();
            sender.write(insert(11, "v", 0));
            RedisServer promoted = cluster.crashAndFailOver(primaries.get(1));
            assertThat(keys(cluster, "{b}*")).isEmpty();
            assertThat(sender.reopen().found()).isEqualTo(Found.LOST);
            assertThat(sender.session.checkpoint().parts()).isEmpty();

            // The replica has them.
            sender.write(inserts(1, 10));
            cluster.moveSlot(slot);
            sender.session.check();
            RedisServer owner = cluster.owner(slot);
            assertThat(owner).isNotEqualTo(promoted);
            cluster.replicaOf(owner).awaitLevelWith(owner);
            cluster.crashAndFailOver(owner);
            assertThat(sender.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(keys(cluster, "{b}*")).hasSize(10);

            // The move is half done, the source is idle, and the session outlives the primary.
            sender.write(inserts(1, 10));
            RedisServer last = cluster.primaries().get(0);
            cluster.beginMigration(slot).moveKeys(5);
            cluster.failOver(last);
            assertThat(problemOf(sender.session::check).code()).isEqualTo(Code.TARGET_LOST_DATA);
            assertThat(sender.reopen().found()).isEqualTo(Found.LOST);
        }
    }

    @Test
    void aSessionThatBeginsAfterAMoveKeepsTheCheckpointsThatReplicasHave() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas("cluster-node-timeout 60000");
                Sender sender = new Sender(cluster.credentials(), hashes("t"))) {
            // The slot becomes the highest of its new shard, which is where a first checkpoint would go.
            int slot = 16_000;
            do {
                cluster.moveSlot(slot);
            } while (cluster.owner(slot).equals(cluster.owner(RedisCluster.slot(Sender.CHECKPOINT))));
            sender.session.check();
            sender.write(inserts(1, 30));
            sender.session.check();
            RedisServer owner = cluster.owner(slot);
            cutOffReplica(cluster, owner);
            sender.reopen();
            sender.write(inserts(31, 60));

            cluster.crashAndFailOver(owner);

            assertThat(sender.reopen().found()).isEqualTo(Found.BEHIND);
            assertThat(sender.session.checkpoint().parts()).containsKey("t");
        }
    }

    @Test
    void aFrozenShardIsLeftOnceItsReplicaHasTakenOver() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas();
                Sender sender =
                        new Sender(Samples.with(cluster.credentials(), "", "commandTimeoutSeconds=60"), hashes("t"))) {
            sender.write(inserts(1, 30));
            RedisServer frozen = cluster.primaries().get(1);
            RedisServer replica = cluster.replicaOf(frozen);
            replica.awaitLevelWith(frozen);

            frozen.freeze();
            sender.send(inserts(31, 60));
            replica.call("CLUSTER FAILOVER TAKEOVER");

            assertThat(problemOf(sender.session::await).message()).contains("failover");
            frozen.kill();
            cluster.awaitAgreement();
            assertThat(sender.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t")).isEqualTo(1);
            sender.write(inserts(31, 60));
            assertThat(keys(cluster, "t:*")).hasSize(60);
        }
    }

    /** A cluster client would ask the dead nodes too. */
    private static List<String> keys(RedisCluster cluster, String pattern) {
        return cluster.primaries().stream()
                .flatMap(primary -> primary.commands().keys(pattern).stream())
                .toList();
    }

    private static void cutOffReplica(RedisCluster cluster, RedisServer primary) {
        RedisServer replica = cluster.replicaOf(primary);
        replica.awaitLevelWith(primary);
        replica.commands().configSet("masterauth", "wrong");
        primary.commands().clientKill(KillArgs.Builder.typeSlave());
        Waits.await().until(() -> replica.info("master_link_status").equals("down"));
    }
}
