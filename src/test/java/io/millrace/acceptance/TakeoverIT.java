package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.SharedStore;
import io.millrace.fixture.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Replicas as they come, with the default lease and no password given. */
class TakeoverIT {
    @Test
    void replicasThatStartTogetherShareOnePasswordAndOneReplacesTheOtherAfterTheDefaultLease() {
        try (SharedStore store = new SharedStore();
                PostgresDatabase database = PostgresServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase()) {
            Map<String, MillraceProcess> replicas =
                    store.startTogether(Map.of("MILLRACE_ADMIN_PASSWORD", "", "MILLRACE_LEASE_TIME", ""), "a", "b");
            List<String> printed = Pattern.compile("with this password: (\\w+)")
                    .matcher(replicas.get("a").log() + replicas.get("b").log())
                    .results()
                    .map(match -> match.group(1))
                    .toList();
            assertThat(printed).hasSize(1);
            String token =
                    replicas.get("a").anonymous().login("admin", printed.get(0)).token();
            ApiClient api = new ApiClient(replicas.get("b").anonymous().url(), token);
            database.execute(Samples.TABLE, Samples.TWO_ROWS);
            PipelineClient pipeline = PipelineClient.create(() -> api, "shop");
            pipeline.addAgent(database.agentTag(), database.credentials());
            pipeline.addAgent("redis-streams", redis.credentials());
            pipeline.save(Samples.ENTITY);
            pipeline.start();
            Waits.await().until(() -> pipeline.states().equals(List.of("ACTIVE")));

            replicas.get(pipeline.owner().orElseThrow()).freeze();
            long frozenAt = System.nanoTime();
            assertThat(
                            store.database()
                                    .value(
                                            "SELECT max(expired_after) <= clock_timestamp() + interval '10 s' FROM replica_lock"))
                    .as("a lease leaves five of the 15 seconds that a takeover may take")
                    .startsWith("t");
            database.execute(Samples.insertRows(3, 3));

            Waits.await().until(() -> redis.commands().xlen(Samples.STREAM) > 2);
            System.out.println("The takeover took "
                    + Duration.ofNanos(System.nanoTime() - frozenAt).toMillis() + " ms.");
            assertThat(Samples.story(redis.entries(Samples.STREAM)))
                    .containsExactly("insert 1", "insert 2", "insert 3");
            replicas.values().forEach(MillraceProcess::kill);
        }
    }
}
