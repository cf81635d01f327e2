package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.replica.PipelineRunStore;
import io.millrace.engine.route.SyncStateStore;
import io.millrace.engine.route.SyncStateTable;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class EarlierStoreTest {
    @Test
    void aStoreFromBeforeReplicasOpensWithItsOrderItsStateAndItsJournals(@TempDir Path folder) {
        DataSource earlier = new DriverManagerDataSource("jdbc:sqlite:" + folder.resolve("store.db"));
        Flyway.configure().dataSource(earlier).target("2").load().migrate();
        String agent = """
                {"id": "a1", "kind": "REDIS", "userTag": "", "credentials": null, "settings": {"texts": {}}}""";
        JdbcClient jdbc = JdbcClient.create(earlier);
        jdbc.sql("INSERT INTO pipelines VALUES ('z', 7, 'shop', 'old', '{\"app\": \"x\"}')")
                .update();
        jdbc.sql("INSERT INTO agents VALUES ('z', 'a1', 8, 1, ?)").param(agent).update();
        jdbc.sql("INSERT INTO sync_state VALUES ('z', '', '', 1, '\"remembered\"')")
                .update();

        try (OpenStore store = OpenStore.in(folder)) {
            Pipeline added = new Pipeline("a", "till", "", List.of(), List.of(), Map.of());
            store.pipelines().add(added);

            Agent target = new Agent("a1", AgentKind.REDIS, "", null, Settings.NONE);
            assertThat(store.pipelines().all())
                    .containsExactly(
                            new Pipeline("z", "shop", "old", List.of(target), List.of(), Map.of("app", "x")), added);
            assertThat(new SyncStateStore(new SyncStateTable(store.jdbc()), "z", Lease.UNCONTESTED).recall())
                    .contains("remembered");
            assertThat(new PipelineRunStore(store.jdbc()).journalFolders()).isEqualTo(Map.of("z", ""));
        }
    }

    @Test
    void aStoreThatALaterVersionMigratedIsRefused(@TempDir Path folder) {
        try (OpenStore store = OpenStore.in(folder)) {
            store.jdbc().sql("""
                    INSERT INTO flyway_schema_history
                        (installed_rank, version, description, type, script, installed_by, execution_time, success)
                    VALUES (999, '999', 'later', 'SQL', 'V999__later.sql', '', 0, 1)""").update();
        }

        assertThatThrownBy(() -> OpenStore.in(folder)).hasMessageContaining("a later version of Millrace");
    }
}
