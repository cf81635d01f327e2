package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.KillArgs;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Redis refuses writes, or does not answer. */
class RedisRefusalsIT {
    @AutoClose
    private static final MillraceProcess MILLRACE = MillraceProcess.start(Map.of("MILLRACE_JOURNAL_SETTLE_TIME", "1s"));

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    private final PostgresDatabase database = PostgresServer.shared().createDatabase();

    @AutoClose
    private final Scenario shop = Scenario.on(MILLRACE, database, redis.database(0));

    @Test
    void aFullRedisIsWaitedForAndNothingIsLost() {
        running(shop.intoHashes().intoStreams());
        redis.commands().configSet("maxmemory", "1");
        shop.sql(insertRows(3, 3000));
        assertThat(shop.awaitError(ENTITY).required("remedy").asString()).contains("maxmemory");

        redis.commands().configSet("maxmemory", "0");
        shop.awaitState("ACTIVE");
        awaitBothMatch(shop);
        assertThat(settledLength(shop)).isEqualTo(3000);
    }

    @Test
    void aForeignKeyInTheWayStopsOnlyItsEntityAlsoAcrossARestart() {
        running(shop.intoHashes().intoStreams(), "CREATE TABLE t2 (LIKE t INCLUDING ALL); INSERT INTO t2 TABLE t")
                .replicate("public.t2");
        redis.commands().set(key(1), "foreign");
        redis.commands().rename(STREAM, "aside");
        redis.commands().set(STREAM, "foreign");
        shop.sql("UPDATE t SET n = 1; UPDATE t2 SET n = 1");
        shop.await(() -> assertThat(shop.pipeline().status(ENTITY).toString())
                .contains(key(1))
                .contains(STREAM));
        MILLRACE.kill();
        MILLRACE.restart();
        shop.sql("UPDATE t2 SET n = 2");
        shop.awaitHashesMatch("t2");
        assertThat(shop.awaitEntries("public:t2", 6)).hasSize(6);
        assertThat(redis.commands().get(key(1))).isEqualTo("foreign");

        redis.commands().del(key(1));
        redis.commands().rename("aside", STREAM);
        shop.awaitState("ACTIVE");
        awaitBothMatch(shop);
        // The stream was gone for a while, so its two entries are followed by a marker and a copy.
        assertThat(settledLength(shop)).isEqualTo(5);
    }

    @Test
    void aFrozenRedisHoldsNeitherTheSourcesLogNorAnotherTarget() {
        database.execute("ALTER DATABASE " + database.name() + " SET wal_sender_timeout = '5s'");
        Settings impatient = Settings.NONE.with(Setting.COMMAND_TIMEOUT_SECONDS, 3L);
        try (RedisDatabase healthy = RedisServer.shared().createDatabase()) {
            running(shop.into("redis-streams", redis.database(0).credentials("", redis.address(), impatient), "{}")
                    .into("redis", healthy.credentials(), "{}"));
            String slot = "SELECT active_pid FROM pg_replication_slots WHERE database = current_database()";
            String sender = database.value(slot);
            redis.freeze();
            try {
                shop.sql(insertRows(3, 100_000));
                shop.await(() -> assertThat(healthy.commands().dbsize()).isEqualTo(100_001));
                Samples.awaitLogReleased(shop);
                shop.awaitError(ENTITY);
                assertThat(shop.pipeline().status(ENTITY).required("lagMs").asLong())
                        .isPositive();
            } finally {
                redis.thaw();
            }

            assertThat(settledLength(shop)).isEqualTo(100_000);
            assertThat(database.value(slot)).isEqualTo(sender);
        }
    }

    @Test
    void aPasswordThatStopsWorkingShowsTheServersOwnWords() {
        String user = redis.createUser("~* +@all");
        running(shop.into("redis", redis.database(0).credentials(user), "{}"));
        redis.call("ACL SETUSER " + user + " resetpass >another");
        redis.commands().clientKill(KillArgs.Builder.user(user));
        assertThat(shop.awaitError(ENTITY).required("message").asString()).contains("WRONGPASS");
        assertThat(shop.api().get("/actuator/health").body()).contains("DOWN");

        redis.call("ACL SETUSER " + user + " >" + RedisServer.PASSWORD);
        shop.awaitState("ACTIVE");
        assertThat(shop.api().get("/actuator/health").json().required("status").asString())
                .isEqualTo("UP");
    }
}
