package io.millrace.acceptance;

import static io.millrace.acceptance.Invoices.key;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.Keyspace;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.pipeline.Settings;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Nested documents converge, without a new copy, whatever happens to a batch. */
class NestedFaultsIT {
    private final Keyspace redis = RedisServer.shared().createDatabase();

    @AutoClose
    private final FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());

    @Test
    void randomWritesSurviveCutConnectionsAndAKill() {
        try (MillraceProcess millrace = MillraceProcess.start();
                Scenario shop = throughProxy(millrace)) {
            Invoices invoices = new Invoices(shop).create(200);
            try (Writer writer = new Writer(shop.database(), random -> Invoices.randomWrite(random, 200))) {
                shop.replicate(Invoices.ENTITY);
                for (int round = 0; round < 6; round++) {
                    writer.awaitMore(150);
                    if (round == 2) {
                        millrace.kill();
                        millrace.restart();
                    } else {
                        network.loseReplyTo(":notes:").awaitStruck();
                    }
                }
            }
            invoices.awaitMatch();
            assertThat(Notifications.all(shop)).doesNotContain("copied again");
        }
    }

    @Test
    void aBatchThatFailsOnTheOldParentStillKnowsItWhenRepeated() {
        try (Scenario shop = throughProxy(MillraceProcess.shared())) {
            Invoices invoices = new Invoices(shop).running(3);
            redis.commands().set(key(1), "foreign");

            shop.sql("UPDATE line SET invoice_id = 2 WHERE id = 1; DELETE FROM line WHERE id = 2");

            shop.awaitError(Invoices.NAME);
            assertThat(redis.commands().hget(key(2), "lines")).contains("\"id\":1,");
            redis.commands().del(key(1));
            invoices.awaitMatch();
            assertThat(Notifications.all(shop)).doesNotContain("copied again");
        }
    }

    @Test
    void aClusterHoldsThemToo() {
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), PostgresServer.shared().createDatabase(), RedisCluster.start())
                .intoHashes()) {
            Invoices invoices = new Invoices(shop).running(50);
            try (Writer writer = new Writer(shop.database(), random -> Invoices.randomWrite(random, 50))) {
                writer.awaitMore(400);
            }
            invoices.awaitMatch();
        }
    }

    private Scenario throughProxy(MillraceProcess millrace) {
        return Scenario.on(millrace, PostgresServer.shared().createDatabase(), redis)
                .into("redis", redis.credentials("", network.address(), Settings.NONE), "{}");
    }
}
