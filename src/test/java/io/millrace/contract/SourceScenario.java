package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A pipeline from the source under test into hashes and streams. */
record SourceScenario(SourceUnderTest source, Scenario scenario) implements AutoCloseable {

    static SourceScenario of(Sources kind, MillraceProcess millrace) {
        SourceUnderTest source = kind.create();
        return new SourceScenario(
                source,
                Scenario.on(millrace, source.database(), RedisServer.shared().createDatabase())
                        .intoHashes()
                        .intoStreams());
    }

    String entity(String table) {
        return source.scope() + "." + table;
    }

    String key(String table, Object id) {
        return source.scope() + "::" + table + "::" + id;
    }

    void replicate(String table) {
        scenario.pipeline().save(source.definition(entity(table)));
        scenario.pipeline().start(entity(table));
        scenario.awaitState("ACTIVE", entity(table));
    }

    List<Map<String, String>> entries(String table) {
        return scenario.redis().entries(stream(table));
    }

    List<String> operations(String table) {
        return entries(table).stream().map(entry -> entry.get("_op")).toList();
    }

    /** Waits until the table's stream has grown. */
    void awaitFlow(String table) {
        scenario.awaitEntries(stream(table), entries(table).size() + 3);
    }

    /** Waits until the hashes and the stream's fold are the table. */
    void awaitEqual(String table) {
        scenario.awaitHashesMatch(key(table, ""), source.queryFor(table));
        scenario.awaitStreamMatches(stream(table), key(table, ""), source.queryFor(table));
    }

    /** For a table that only had increments: after each copy of a row, every value of {@code n} comes once and in turn. */
    void assertExactlyOnce(String table, int markers) {
        awaitEqual(table);
        Map<String, Integer> counts = new HashMap<>();
        for (Map<String, String> entry : entries(table)) {
            if (entry.get("_op").equals("truncate")) {
                counts.clear();
            } else {
                int count = Integer.parseInt(entry.get("n"));
                assertThat(counts.put(entry.get("_key"), count))
                        .as("n before %s", entry)
                        .isEqualTo(entry.get("_op").equals("update") ? count - 1 : null);
            }
        }
        assertThat(operations(table)).filteredOn("truncate"::equals).hasSize(markers);
    }

    @Override
    public void close() {
        scenario.close();
    }

    private String stream(String table) {
        return source.scope() + ":" + table;
    }
}
