package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.settledLength;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import org.junit.jupiter.api.Test;

class ClusterIT {
    private static final int ROWS = 300;

    @Test
    void reshardingAndFailoverUnderLoadReorderLoseAndRepeatNothing() {
        RedisCluster cluster = RedisCluster.startWithReplicas();
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), PostgresServer.shared().createDatabase(), cluster)
                .intoHashes()
                .intoStreams()) {
            shop.sql(TABLE, insertRows(1, ROWS));
            shop.replicate(ENTITY);
            cluster.primaries().forEach(primary -> cluster.replicaOf(primary).awaitLevelWith(primary));
            // Each step of a row is two entries in the stream, since it changes the key.
            try (Writer writer = new Writer(
                    shop.database(),
                    random -> "UPDATE t SET id = -id, n = n + 1 WHERE abs(id) = " + (1 + random.nextInt(10)))) {
                cluster.moveSlot(RedisCluster.slot(STREAM));
                for (int id = 1; id <= 10; id++) {
                    cluster.moveSlot(RedisCluster.slot(key(id)));
                    writer.awaitMore(10);
                }
                RedisServer owner = cluster.owner(RedisCluster.slot(STREAM));
                cluster.crashAndFailOver(owner);
                writer.awaitMore(100);
                owner.restart();
                cluster.awaitAgreement();
            }

            awaitBothMatch(shop);
            assertThat(settledLength(shop)).isEqualTo(ROWS + 2 * shop.database().number("SELECT sum(n) FROM t"));
            shop.sql("TRUNCATE t");
            awaitBothMatch(shop);
        }
    }
}
