package io.millrace.redis;

import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.Problem.Code;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.NamedClients;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cluster of one node, which sends its clients through a proxy. */
class LateRowsTest {
    @AutoClose
    private static final RedisServer NODE =
            RedisServer.start("cluster-enabled yes", "cluster-port " + Loopback.freePort());

    @AutoClose
    private static final FaultyProxy PROXY = FaultyProxy.before(NODE.port());

    @BeforeAll
    static void formCluster() {
        NODE.commands().configSet("cluster-announce-ip", Loopback.HOST);
        NODE.commands().configSet("cluster-announce-port", "" + PROXY.address().port());
        NODE.call("CLUSTER ADDSLOTSRANGE 0 16383");
        Waits.await().until(() -> NODE.commands().clusterInfo().contains("cluster_state:ok"));
    }

    @BeforeEach
    void empty() {
        NODE.commands().flushall();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsThatArriveAfterATakeoverNeverRun(boolean flushedMeanwhile) {
        long bystander = NODE.commands().clientId();
        try (Sender deposed = new Sender(NODE.credentials(), hashes("t"))) {
            FaultyProxy.Fault late = PROXY.holdRequest("outdated");
            deposed.send(insert(1, "outdated", 0));
            late.awaitStruck();
            deposed.session.close();
            if (flushedMeanwhile) {
                empty();
            }

            try (Sender successor = new Sender(NODE.credentials(), hashes("t"))) {
                successor.write(insert(1, "current", 0));
            }
            late.release();
        }
        Waits.await().until(() -> NODE.info("connected_clients").equals("1"));

        assertThat(NODE.commands().hget("t:1", "v")).isEqualTo("current");
        assertThat(NODE.commands().clientId()).isEqualTo(bystander);
    }

    @Test
    void aWriterOfAnotherAgentIsLeftAlone() {
        try (Sender other = Sender.ofAnotherAgent(NODE.credentials(), hashes("other"))) {
            other.write(insert(1, "a", 0));
            try (Sender sender = new Sender(NODE.credentials(), hashes("t"))) {
                sender.write(insert(1, "a", 0));
            }
            other.write(insert(2, "b", 0));
        }
        assertThat(NODE.commands().keys("other:*")).hasSize(2);
    }

    @Test
    void anAccountThatMayNotEndConnectionsIsToldWhatItLacks() {
        String user = NODE.createUser(AclLine.of("", List.of(hashes("t"))).accessString());
        Credentials credentials = Samples.with(NODE.credentials(), user);
        try (Sender sender = new Sender(credentials, hashes("t"))) {
            sender.write(insert(1, "a", 0));
            sender.session.check();
            assertThat(sender.session.account().exactlyOnce()).isFalse();
            assertThat(sender.session.account().fix().toString()).contains(NamedClients.COMMANDS);

            NODE.call("ACL SETUSER " + user + " " + NamedClients.COMMANDS);

            assertThat(problemOf(sender.session::check).code()).isEqualTo(Code.PERMISSION);
            assertThat(sender.reopen().account().exactlyOnce()).isTrue();
            assertThat(sender.reached("t")).isEqualTo(1);
        }
    }
}
