package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReconnectDuringCopyIT {
    @AutoClose
    private final FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());

    /** The batch that takes the stream off live delivery never arrives, so the checkpoint still says that it follows. */
    @Test
    void aChangeAfterTheCutComesOnceWhenRedisNeverHeardThatTheCopyWasDue() throws SQLException {
        try (Scenario shop = Scenario.create().intoHashes()) {
            Settings patient = Settings.NONE.with(Setting.COMMAND_TIMEOUT_SECONDS, 60L);
            running(shop.into(
                    "redis-streams", ((RedisDatabase) shop.redis()).credentials("", network.address(), patient), "{}"));
            settledLength(shop);
            shop.sql("CREATE TABLE other (id int)");

            // An open writer delays the snapshot, so that the copy's first batch cannot be the one that is lost.
            try (Connection writer = shop.database().connect()) {
                writer.createStatement().execute("BEGIN; INSERT INTO other VALUES (1)");
                FaultyProxy.Fault lost = network.holdRequest("parked ");
                shop.pipeline().command("sync/redo");
                lost.awaitStruck();
            }
            // The hashes share the snapshot, and show that first the cut and then the change have been made.
            shop.await(() -> assertThat(shop.pipeline().statuses().get(0).findValuesAsString("state"))
                    .contains("ACTIVE"));
            shop.sql("INSERT INTO t VALUES (3, 'c', 0)");
            shop.awaitHashesMatch("t");
            network.cut();

            shop.awaitState("ACTIVE");
            settledLength(shop);
            assertThat(story(shop.redis().entries(STREAM)))
                    .containsOnlyOnce("truncate", "insert 3")
                    .containsSubsequence("truncate", "insert 3");
        }
    }
}
