package io.millrace.redis;

import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.inserts;
import static io.millrace.redis.Samples.stream;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Certificates;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisSentinel;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.Problem.Code;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SecuredDeploymentsTest {

    @Test
    void aClusterOverTlsIsFoundFromOneNodeAndFollowedThroughAMove() {
        try (RedisCluster cluster = RedisCluster.startWithTls(Certificates.shared());
                Sender mirror = new Sender(cluster.nodes().get(0).credentials(), hashes("t"));
                Sender streams = Sender.ofAnotherAgent(cluster.credentials(), stream("t"))) {
            mirror.write(inserts(1, 30));
            streams.write(insert(1, "a", 0));
            cluster.moveSlot(RedisCluster.slot("s:t"));
            streams.write(insert(2, "b", 0));
            mirror.session.check();

            assertThat(cluster.hashes("t:")).hasSize(30);
            assertThat(cluster.entries("s:t")).hasSize(2);
        }
    }

    @Test
    void sentinelsWithTlsAndAPasswordLeadAwayFromAFrozenPrimary() {
        try (RedisSentinel deployment = RedisSentinel.startWithTls(Certificates.shared())) {
            RedisServer frozen = deployment.primary();
            RedisServer replica = deployment.replica();
            String account = "ACL SETUSER millrace on >" + RedisServer.PASSWORD;
            List.of(frozen, replica).forEach(server -> server.call(account + " ~* +@all"));
            deployment.sentinel().call("ACL SETUSER default resetpass >another");
            Credentials credentials = Samples.with(
                    deployment.credentials(),
                    "millrace",
                    "sentinelMaster=" + RedisSentinel.MASTER,
                    "commandTimeoutSeconds=60");
            try (Target stranger = Sender.target(credentials)) {
                assertThat(problemOf(stranger::test).code()).isEqualTo(Code.AUTHENTICATION);
            }
            deployment.sentinel().call(account + " +sentinel|get-master-addr-by-name");

            try (Sender sender = new Sender(credentials, stream("t"))) {
                sender.write(insert(1, "a", 0));
                replica.awaitLevelWith(frozen);
                frozen.freeze();

                assertThat(problemOf(() -> sender.write(insert(2, "b", 0))).message())
                        .contains("failover");

                Waits.await().ignoreExceptions().untilAsserted(sender::reopen);
                assertThat(sender.reached("t")).isEqualTo(1);
                sender.write(insert(2, "b", 0));
                assertThat(replica.commands().xlen("s:t")).isEqualTo(2);
            }
        }
    }
}
