package io.millrace.migration;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.Range;
import io.lettuce.core.StreamMessage;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
import io.millrace.migration.Column.ColumnType;
import io.millrace.migration.Flaw.Kind;
import io.millrace.migration.Mapping.Name;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Shows that each check of the migration test can fire. Each test breaks a table that was right a moment before. */
class BrokenMigrationIT {
    private static final MigrationRun RUN = new MigrationRun(PostgresDialect.on(PostgresServer.shared()), 1);

    private final RedisClusterCommands<String, String> redis =
            RUN.scenario().redis().commands();
    private final Subject subject = RUN.addTables(1).get(0);
    private final Table table = subject.table;
    private final Entities entities = subject.entities;
    private final Mapping mapping = entities.mapping();
    private final Column text = table.data.get(1);
    private final Map<String, JsonNode> statuses = new HashMap<>(RUN.statuses());

    @BeforeEach
    void excludeATextAndMirrorEveryRow() {
        mapping.exclude(text);
        mapping.filter = null;
        entities.save();
        Waits.await().until(() -> subject.judge(RUN.statuses()));
    }

    @AfterAll
    static void end() {
        RUN.close();
    }

    @Test
    void aWrongValueAMissingRowAndAnExtraKey() {
        String key = redis.keys(table.name + ":a::*").get(0);
        Map<String, String> row = redis.hgetall(key);

        redis.hset(key, "revision", "0");
        assertThat(flaws()).containsExactly(Kind.DIFFERS);

        redis.del(key);
        assertThat(flaws()).containsExactly(Kind.DIFFERS);

        redis.hset(key, row);
        assertThat(flaws()).isEmpty();

        redis.hset(table.name + ":b::1", row);
        assertThat(flaws()).containsExactly(Kind.DIFFERS);

        redis.del(table.name + ":b::1");
        redis.xadd(entities.changes(), Map.of("_op", "truncate"));
        assertThat(flaws()).containsExactly(Kind.DIFFERS);
    }

    @Test
    void anExcludedValueAnywhere() {
        Column newlyExcluded = table.data.get(2);
        mapping.exclude(newlyExcluded);
        redis.hset("millrace:notes", "any", newlyExcluded.token);
        assertThat(flaws()).contains(Kind.KEPT).doesNotContain(Kind.LEAKED);

        redis.hset("millrace:notes", "any", text.token);
        assertThat(flaws()).contains(Kind.LEAKED);

        redis.del("millrace:notes");
        assertThat(flaws()).doesNotContain(Kind.LEAKED);

        redis.xadd(entities.changes(), Map.of("_op", "delete", "_key", "none", "any", text.token));
        assertThat(flaws()).contains(Kind.LEAKED);
    }

    @Test
    void anEventThatIsLostAlteredRepeatedOrCopied() {
        subject.application.insert();
        Waits.await().until(() -> redis.xlen(entities.events()) == 1);
        StreamMessage<String, String> event =
                redis.xrange(entities.events(), Range.unbounded()).get(0);

        String repeat = redis.xadd(entities.events(), event.getBody());
        assertThat(flaws()).contains(Kind.REPEATED);

        redis.xdel(entities.events(), event.getId(), repeat);
        assertThat(flaws()).contains(Kind.LOST);

        Map<String, String> altered = new HashMap<>(event.getBody());
        altered.put("code", "another");
        String wrong = redis.xadd(entities.events(), altered);
        assertThat(flaws()).contains(Kind.ALTERED);

        redis.xdel(entities.events(), wrong);
        redis.xadd(entities.events(), Map.of("_op", "truncate", "_snapshot", "true"));
        assertThat(flaws()).contains(Kind.COPIED);
    }

    @Test
    void anErrorThatOutlastsItsCauseAndAGapWithoutOne() {
        statuses.put(entities.mirror(), error("SOURCE_TABLE"));
        assertThat(subject.judge(statuses)).isFalse();
        assertThat(subject.flaws()).isEmpty();
        assertThat(flaws()).containsExactly(Kind.STUCK);

        statuses.putAll(RUN.statuses());
        statuses.put(entities.events(), error("HISTORY_LOST"));
        assertThat(flaws()).contains(Kind.STOPPED);
    }

    @Test
    void aMappingThatCannotFitAndNoError() {
        mapping.filter = new Name(table.newColumn("gone", ColumnType.INT));

        assertThat(flaws()).containsExactly(Kind.SILENT);
    }

    private List<Kind> flaws() {
        subject.judge(statuses);
        return subject.flaws().stream().map(Flaw::kind).toList();
    }

    private static JsonNode error(String type) {
        return ApiClient.JSON.valueToTree(
                Map.of("state", "ERROR", "errorState", Map.of("errorType", type, "message", "The test made it up.")));
    }
}
