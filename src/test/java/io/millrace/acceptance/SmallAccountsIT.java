package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Settings;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SmallAccountsIT {
    private static final RedisServer REDIS = RedisServer.shared();

    private final RedisDatabase redis = REDIS.createDatabase();

    @AutoClose
    private final Scenario shop =
            Scenario.on(MillraceProcess.shared(), PostgresServer.shared().createDatabase(), redis);

    @Test
    void hashesConvergeAndASweepThatIsNotAllowedIsMadeUpFor() {
        String user = REDIS.createUser("~public::* +hset +hsetnx +del +select");
        running(
                        shop.into("redis", redis.credentials(user), "{}"),
                        "ALTER TABLE t ALTER v SET STORAGE EXTERNAL; INSERT INTO t VALUES (3, repeat('x', 9000), 0)")
                .sql("UPDATE t SET n = 1", "DELETE FROM t WHERE id = 1");
        shop.awaitHashesMatch("t");
        assertThat(delivery()).isEqualTo("at-least-once");
        assertThat(redis.commands().keys("millrace:*")).isEmpty();

        shop.sql("TRUNCATE t");
        String remedy = shop.awaitError(ENTITY).required("remedy").asString();
        shop.sql("INSERT INTO t VALUES (9, 'flows', 0)");
        shop.await(() -> assertThat(redis.commands().exists(key(9))).isOne());

        REDIS.call(Remedies.aclLine(remedy));
        shop.awaitHashesMatch("t");
        shop.awaitState("ACTIVE");
        assertThat(delivery()).isEqualTo("exactly-once");
    }

    @Test
    void aStreamMayRepeatEntriesAfterAFailureAndItsFoldStaysRight() {
        String user = REDIS.createUser("~public:t +xadd +ping +info +select");
        try (FaultyProxy network = FaultyProxy.before(REDIS.port())) {
            running(shop.into("redis-streams", redis.credentials(user, network.address(), Settings.NONE), "{}"));
            FaultyProxy.Fault lost = network.loseReplyTo(key(1500));
            shop.sql(insertRows(3, 3000), "DELETE FROM t WHERE id % 2 = 0");

            shop.awaitStreamMatches("t");
            assertThat(lost.hasStruck()).isTrue();
            assertThat(settledLength(shop)).isGreaterThan(4500);
            assertThat(delivery()).isEqualTo("at-least-once");
        }
    }

    @Test
    void aCheckpointInTheStoreLeavesNoKeyOfMillracesOwn() {
        running(shop.into("redis-streams", redis.credentials(), "{\"checkpoint\": \"store\"}"));

        assertThat(settledLength(shop)).isEqualTo(2);
        assertThat(redis.commands().keys("*")).containsExactly(STREAM);
        assertThat(delivery()).isEqualTo("at-least-once");
    }

    private String delivery() {
        return shop.pipeline().status(ENTITY).required("delivery").asString();
    }
}
