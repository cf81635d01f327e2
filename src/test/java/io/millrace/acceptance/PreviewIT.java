package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.Scenario;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class PreviewIT {
    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes();

    @Test
    void itShowsWhatIsLaterWrittenAndChangesNothing() {
        shop.intoStreams().sql(TABLE, insertRows(1, 200_000));
        String entity = """
                {"table": "t", "snapshotOnly": true, "where": "row.id > 3 && row.id < 9", "computed": {"loud": "row.v.upper()"}}""";

        JsonNode targets = preview(entity, 2).ok().json().required("targets");

        JsonNode hashes = targets.get(0);
        assertThat(hashes.required("rowsRead").asInt()).isEqualTo(5);
        assertThat(hashes.required("rows").valueStream())
                .extracting(row -> row.at("/key/id").asString() + " "
                        + row.required("outcome").asString())
                .containsExactly("1 FILTERED_OUT", "2 FILTERED_OUT", "4 WRITTEN", "5 WRITTEN");
        assertThat(commands(targets.get(1), 2).get(0))
                .startsWith("XADD", "public:t")
                .containsSequence("loud", "ROW 4");
        assertThat(shop.redis().commands().dbsize()).isZero();
        assertThat(shop.database().slots()).isEmpty();
        assertThat(shop.database().column("SELECT pubname FROM pg_publication")).isEmpty();
        assertThat(shop.pipeline().statuses()).isEmpty();

        shop.pipeline().save(entity);
        shop.pipeline().command("sync/one-time-snapshot");
        shop.await(() -> assertThat(commands(hashes, 2)).containsExactly(asHset(key(4))));
    }

    @Test
    void itShowsEveryOutputOfADocument() {
        shop.sql(
                TABLE,
                insertRows(1, 2),
                "CREATE TABLE lines (id int PRIMARY KEY, t_id int REFERENCES t)",
                "INSERT INTO lines VALUES (7, 1)");

        JsonNode target = preview("""
                {"table": "t", "columns": ["id"], "embed": [{"as": "lines", "table": "lines", "columns": ["id"]}],
                 "outputs": [{"type": "string", "key": "t:{id}"}, {"type": "set", "key": "all", "value": "{id}"}]}""", 1).ok().json().at("/targets/0");

        assertThat(commands(target, 0))
                .containsExactly(
                        List.of("SET", "t:1", "{\"id\":1,\"lines\":[{\"id\":7}]}"), List.of("SADD", "all", "1"));
    }

    @Test
    void itShowsFailuresInvalidationsAndBytesThatAreNoText() {
        shop.sql("CREATE TABLE t (id int PRIMARY KEY, b bytea)", "INSERT INTO t VALUES (0, ''), (1, '\\x41ff')");

        JsonNode target = preview("""
                {"table": "t", "computed": {"share": "1 / row.id"}, "settings": {"binaryEncoding": "RAW"},
                 "outputs": [{"type": "string", "key": "b:{id}", "value": "{b}"}, {"type": "invalidate", "key": "page:{id}"}]}""", 5).ok().json().at("/targets/0");

        assertThat(target.at("/rows/0/outcome").asString()).isEqualTo("FAILED");
        assertThat(target.at("/rows/0/error").asString()).contains("division by zero");
        assertThat(commands(target, 1)).containsExactly(List.of("SET", "b:1", "A\\xff"), List.of("UNLINK", "page:1"));
    }

    @Test
    void itRefusesWhatSavingWouldAndTooManyRows() {
        shop.sql(TABLE);

        assertThat(preview("{\"table\": \"t\", \"where\": \"row.x > 1\"}", 1).body())
                .contains("there is no column 'x'");
        assertThat(preview("{\"table\": \"t\"}", 101).status()).isEqualTo(400);
    }

    private Response preview(String entity, int limit) {
        return shop.api()
                .post(
                        shop.pipeline().path("/config/entities/preview"),
                        "{\"entity\": " + entity + ", \"limit\": " + limit + "}");
    }

    private static List<List<String>> commands(JsonNode target, int row) {
        return target.at("/rows/" + row + "/commands")
                .valueStream()
                .map(command -> command.valueStream().map(JsonNode::asString).toList())
                .toList();
    }

    private List<String> asHset(String key) {
        List<String> words = new ArrayList<>(List.of("HSET", key));
        for (Map.Entry<String, String> field :
                shop.redis().commands().hgetall(key).entrySet()) {
            words.addAll(List.of(field.getKey(), field.getValue()));
        }
        return words;
    }
}
