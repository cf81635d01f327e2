package io.millrace.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.PageClient;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.TestUser;
import java.net.URLEncoder;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Looking a row up, and the tail of a stream. */
class RowsIT {
    @AutoClose
    private final Scenario shop = Scenario.create();

    @Test
    void everyMirroredOutputIsComparedWithTheRow() {
        shop.intoHashes().sql("""
                CREATE TABLE users (id int PRIMARY KEY, email text UNIQUE NOT NULL, points int, secret text);
                INSERT INTO users VALUES (1, 'ada@example.com', 7, 's'), (2, 'bo@example.com', 0, 's')""");
        shop.replicate("""
                {"table": "public.users", "where": "row.points > 0", "exclude": ["secret"],
                 "computed": {"twice": "row.points * 2", "seen": "now()"},
                 "outputs": [
                  {"type": "hash", "key": "user:{id}"},
                  {"type": "string", "key": "by-email:{email}", "value": "{id}"},
                  {"type": "set", "key": "all", "value": "{id}"},
                  {"type": "zset", "key": "ranks", "value": "{id}", "score": "{twice}"},
                  {"type": "hash", "key": "emails", "field": "{id}", "value": "{email}"},
                  {"type": "list", "key": "recent", "value": "{id}"}]}""");
        JsonNode level = lookUp("users", " 1 ").ok().json();
        assertThat(places(level))
                .containsExactlyInAnyOrder(
                        "user:1 SAME", "by-email:ada@example.com SAME", "all 1 SAME", "ranks 1 SAME", "emails 1 SAME");
        assertThat(level.findValuesAsString("column")).containsExactly("id", "email", "points");

        shop.redis().commands().hset("user:1", "points", "8");
        shop.redis().commands().del("by-email:ada@example.com", "emails");
        shop.redis().commands().set("emails", "foreign");
        shop.redis().commands().zadd("ranks", 1, "1");
        shop.redis().commands().sadd("all", "2", "3");
        JsonNode damaged = lookUp("users", "1").ok().json();
        assertThat(places(damaged))
                .containsExactlyInAnyOrder(
                        "user:1 DIFFERENT",
                        "by-email:ada@example.com MISSING",
                        "all 1 SAME",
                        "ranks 1 DIFFERENT",
                        "emails 1 WRONG_TYPE");
        assertThat(damaged.findParents("differs"))
                .filteredOn(value -> value.required("differs").asBoolean() && value.has("actual"))
                .map(value -> value.required("expected").asString() + " is "
                        + value.required("actual").asString())
                .containsExactlyInAnyOrder("7 is 8", "14 is 1");

        JsonNode filtered = lookUp("users", "2").ok().json();
        assertThat(filtered.at("/targets/0/filteredOut").asBoolean()).isTrue();
        assertThat(places(filtered)).contains("user:2 ABSENT", "all 2 LEFT_OVER");
        assertThat(places(lookUp("users", "3").ok().json())).contains("user:3 ABSENT", "all 3 LEFT_OVER");
    }

    @Test
    void aDocumentWithAnEmbedIsLookedUpOnACluster() {
        try (Scenario nested =
                Scenario.on(shop.millrace(), PostgresServer.shared().createDatabase(), RedisCluster.start())) {
            nested.intoHashes().intoStreams().sql("""
                    CREATE TABLE teams (id int PRIMARY KEY, name text);
                    CREATE TABLE users (id int PRIMARY KEY, team_id int REFERENCES teams); CREATE INDEX ON users (team_id);
                    INSERT INTO teams VALUES (1, 'Analysts'); INSERT INTO users VALUES (1, 1)""");
            nested.replicate("public.teams", """
                    {"table": "public.users", "target": "redis", "embed": [{"as": "team", "table": "public.teams"}],
                     "outputs": [{"type": "string", "key": "user:{id}"}]}""");
            PageClient pages = TestUser.admin(nested.millrace()).pages();
            String path = "/ui" + nested.pipeline().path("");

            assertThat(pages.get(path + "/lookup?entity=public.users&key=1")
                            .ok()
                            .body())
                    .contains("user:1", "Analysts", "Matches");
            assertThat(pages.get(path + "/lookup?entity=public.teams&key=1")
                            .ok()
                            .body())
                    .contains("Matches", "Newest entry");
        }
    }

    @Test
    void aKeyIsTakenAsTypedOrRefusedWithItsCause() {
        shop.intoHashes().sql("""
                CREATE TABLE visits (day date, place text, PRIMARY KEY (place, day));
                INSERT INTO visits VALUES ('2026-01-02', 'O''Hare, gate 1')""");
        shop.replicate("public.visits");

        assertThat(lookUp("visits", "O'Hare, gate 1", "2026-01-02 ").ok().json().findValuesAsString("verdict"))
                .containsExactly("SAME");
        assertRefused(lookUp("visits", "O'Hare, gate 1"), "place, day");
        assertRefused(lookUp("visits", "x", "soon"), "soon");
        assertThat(get("/stream-tail?entity=public.visits").status()).isEqualTo(404);
    }

    @Test
    void theTailHasTheNewestEntriesAndSaysWhatTheAccountLacks() {
        RedisDatabase redis = (RedisDatabase) shop.redis();
        String user = redis.server().createUser("~* +@all");
        shop.into("redis-streams", redis.credentials(user), "{}").sql("""
                CREATE TABLE events (id int PRIMARY KEY, body text);
                INSERT INTO events SELECT n, repeat('x', CASE WHEN n <= 20 THEN 300000 ELSE 1 END) FROM generate_series(1, 60) n""");
        shop.replicate("public.events");

        JsonNode newest = tail("&limit=30");
        assertThat(newest.required("entries")).hasSize(30);
        assertThat(newest.at("/entries/0/fields/id").asString()).isEqualTo("60");
        assertThat(newest.at("/entries/29/fields/id").asString()).isEqualTo("31");
        assertThat(tail("&after=" + newest.at("/entries/2/id").asString()).required("entries"))
                .hasSize(2);
        assertThat(tail("&limit=60").required("entries"))
                .as("the small ones, and a megabyte of large ones")
                .hasSize(44);
        assertRefused(get("/stream-tail?entity=public.events&after=yesterday"), "'after'");
        assertRefused(get("/stream-tail?entity=public.events&limit=501"), "500");

        redis.server().call("ACL SETUSER " + user + " -xrevrange");
        assertRefused(get("/stream-tail?entity=public.events"), "+xrevrange");
    }

    private JsonNode tail(String query) {
        return get("/stream-tail?entity=public.events" + query).ok().json();
    }

    private Response lookUp(String table, String... key) {
        StringBuilder query = new StringBuilder("/row?entity=public." + table);
        for (String value : key) {
            query.append("&key=").append(URLEncoder.encode(value, UTF_8));
        }
        return get(query.toString());
    }

    private Response get(String path) {
        return shop.api().get(shop.pipeline().path(path));
    }

    private static List<String> places(JsonNode lookup) {
        return lookup.findParents("verdict").stream()
                .map(place -> place.required("place").asString() + " "
                        + place.required("verdict").asString())
                .toList();
    }

    private static void assertRefused(Response answer, String words) {
        assertThat(answer.status()).as(answer.body()).isEqualTo(400);
        assertThat(answer.body()).contains(words);
    }
}
