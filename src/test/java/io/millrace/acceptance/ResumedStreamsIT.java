package io.millrace.acceptance;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.SourceDatabase;
import io.millrace.model.pipeline.Settings;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A limit on the rate makes a stream's copy of a small table long enough to be interrupted. */
class ResumedStreamsIT {
    private static final int ROWS = 2000;
    private static final String SLOWLY = "sync/start?rowsPerSecond=200";
    private static final String QUICKLY = "sync/start?rowsPerSecond=100000";
    private static final String STREAM = "public:t";

    private static final MillraceProcess MILLRACE = MillraceProcess.shared();

    @Test
    void everySourceGoesOnAfterAHoldAndAKillAlsoInACluster() {
        MysqlDatabase mysqlTables =
                MysqlServer.shared(MysqlServer.Product.MYSQL).createDatabase();
        MysqlDatabase mariadbTables =
                MysqlServer.shared(MysqlServer.Product.MARIADB).createDatabase();
        MongoTestDatabase documents = MongoServer.shared().createDatabase();
        documents.createWithPostImages("t");
        documents.insert(
                "t",
                IntStream.rangeClosed(1, ROWS)
                        .mapToObj("{_id: %d, v: 'old'}"::formatted)
                        .toArray(String[]::new));
        try (Scenario postgres = Scenario.on(MILLRACE, PostgresServer.shared().createDatabase(), RedisCluster.start())
                        .intoStreams();
                Scenario mysql = from(mysqlTables);
                Scenario mariadb = from(mariadbTables);
                Scenario mongo = from(documents)) {
            Map<Scenario, String> scopes = Map.of(
                    postgres,
                    "public",
                    mysql,
                    mysqlTables.name(),
                    mariadb,
                    mariadbTables.name(),
                    mongo,
                    documents.name());
            List<Scenario> sql = List.of(postgres, mysql, mariadb);
            sql.forEach(ResumedStreamsIT::createTable);
            scopes.forEach((shop, scope) -> holdInMidCopy(shop, scope + ".t"));
            sql.forEach(shop -> shop.sql("UPDATE t SET v = 'held' WHERE id IN (1, 2000)"));
            documents.update("t", "1", "{$set: {v: 'held'}}");
            documents.update("t", "2000", "{$set: {v: 'held'}}");
            scopes.forEach((shop, scope) -> {
                long sent = shop.redis().commands().xlen(scope + ":t");
                shop.pipeline().command("sync/start?rowsPerSecond=100");
                shop.awaitEntries(scope + ":t", (int) sent + 2);
            });

            MILLRACE.kill();
            sql.forEach(shop -> shop.sql(
                    "DELETE FROM t WHERE id IN (2, 1999)",
                    "UPDATE t SET id = 3000 WHERE id = 3",
                    "UPDATE t SET id = -1 WHERE id = 1998"));
            List.of("2", "1999", "3", "1998").forEach(id -> documents.delete("t", id));
            documents.insert("t", "{_id: -1, v: 'old'}", "{_id: ObjectId('65a000000000000000000001'), v: 'old'}");
            MILLRACE.restart();
            scopes.forEach((shop, scope) ->
                    shop.await(() -> assertThat(changes(shop, scope + ":t")).hasSize(4)));
            scopes.keySet().forEach(ResumedStreamsIT::hurry);

            scopes.forEach((shop, scope) -> {
                shop.awaitState("ACTIVE");
                assertThat(changes(shop, scope + ":t"))
                        .containsExactly("update 1", "delete 2", "delete 3", "insert -1");
                assertThat(copiedKeys(shop, scope + ":t"))
                        .doesNotHaveDuplicates()
                        .hasSize(ROWS - 1);
                Verify.assertClean(shop);
            });
        }
    }

    @Test
    void theCatchUpSurvivesALostReplyAndAKill() {
        RedisDatabase redis = RedisServer.shared().createDatabase();
        try (FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());
                Scenario shop = Scenario.on(MILLRACE, PostgresServer.shared().createDatabase(), redis)
                        .into(
                                "redis-streams",
                                redis.credentials("", network.address(), Settings.NONE),
                                "{\"batchSize\": 20}")) {
            createTable(shop);
            holdInMidCopy(shop, "public.t");
            for (int round = 0; round < 10; round++) {
                shop.sql("UPDATE t SET v = 'round" + round + "' WHERE id <= 20 OR id > 1980");
            }
            FaultyProxy.Fault lostReply = network.holdRequest("round3");

            shop.pipeline().command(QUICKLY);
            lostReply.awaitStruck();
            FaultyProxy.Fault midway = network.holdRequest("round7");
            lostReply.releaseAndLoseReply();
            midway.awaitStruck();
            MILLRACE.kill();
            assertThat(changes(shop, STREAM)).hasSizeBetween(1, 199);
            MILLRACE.restart();

            shop.awaitState("ACTIVE");
            shop.awaitStreamMatches("t");
            assertThat(changes(shop, STREAM)).hasSize(200);
            assertThat(copiedKeys(shop, STREAM)).doesNotHaveDuplicates().hasSize(ROWS);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            uuid        | md5(g::text)::uuid
            timestamptz | '1969-12-31 23:59:50Z'::timestamptz + g * interval '0.25 s'
            """)
    void aKeyOfTwoColumnsIsComparedAsTheDatabaseDoesAndStaysSecret(String type, String value) {
        try (Scenario shop = Scenario.on(MILLRACE).intoStreams()) {
            shop.sql(
                    "CREATE TABLE t (a int, b " + type + ", v text, large text, PRIMARY KEY (a, b))",
                    "ALTER TABLE t ALTER large SET STORAGE EXTERNAL",
                    "INSERT INTO t SELECT 70707070 + g / 1990, " + value
                            + ", 'old', repeat('x', g / 1990 * 5000) FROM generate_series(1, 2000) g");
            holdInMidCopy(shop, "public.t");
            int sent = copiedKeys(shop, STREAM).size();
            assertThat(shop.redis().hashes("millrace:").toString())
                    .contains("copying")
                    .doesNotContain("70707070");

            shop.sql("UPDATE t SET v = 'new'", "UPDATE t SET a = 0 WHERE large <> ''");
            shop.pipeline().command(QUICKLY);

            shop.awaitState("ACTIVE");
            assertThat(changes(shop, STREAM)).hasSize(sent + 11);
            assertThat(copiedKeys(shop, STREAM)).doesNotHaveDuplicates().hasSize(ROWS - 11);
            Verify.assertClean(shop);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            text | DELETE FROM t WHERE v = '1'
            int  | TRUNCATE t; INSERT INTO t VALUES (1, 'new')
            int  | ALTER TABLE t ADD added int DEFAULT 1
            int  | ALTER TABLE t ALTER id TYPE int USING 2001 - id
            """)
    void aCopyStartsAgainBehindAMarkerWhereGoingOnIsNotCertain(String keyType, String meanwhile) {
        try (Scenario shop = Scenario.on(MILLRACE).intoStreams()) {
            shop.sql(
                    "CREATE TABLE t (id " + keyType + " PRIMARY KEY, v text)",
                    "INSERT INTO t SELECT g, g FROM generate_series(1, 2000) g");
            holdInMidCopy(shop, "public.t");

            shop.sql(meanwhile);
            shop.pipeline().command(QUICKLY);

            shop.awaitState("ACTIVE");
            shop.awaitStreamMatches("t");
            assertThat(shop.redis().entries(STREAM))
                    .filteredOn(entry -> "truncate".equals(entry.get("_op")))
                    .singleElement()
                    .matches(ResumedStreamsIT::isCopied);
        }
    }

    private static Scenario from(SourceDatabase database) {
        return Scenario.on(MILLRACE, database, RedisServer.shared().createDatabase())
                .intoStreams();
    }

    private static void createTable(Scenario shop) {
        shop.sql(
                "CREATE TABLE t (id int PRIMARY KEY, v text)",
                IntStream.rangeClosed(1, ROWS)
                        .mapToObj(n -> "(%d, 'old')".formatted(ROWS + 1 - n))
                        .collect(joining(", ", "INSERT INTO t VALUES ", "")));
    }

    private static void holdInMidCopy(Scenario shop, String entity) {
        shop.pipeline().save(entity);
        shop.pipeline().command(SLOWLY);
        shop.awaitEntries(entity.replace('.', ':'), 40);
        shop.pipeline().stop();
        shop.awaitState("HOLD");
    }

    private static void hurry(Scenario shop) {
        shop.pipeline().stop();
        shop.awaitState("HOLD");
        shop.pipeline().command(QUICKLY);
    }

    /** Returns the operation and the end of the key of each entry that is no part of a copy. */
    private static List<String> changes(Scenario shop, String stream) {
        return shop.redis().entries(stream).stream()
                .filter(entry -> !isCopied(entry))
                .map(entry ->
                        entry.get("_op") + " " + entry.getOrDefault("_key", "").replaceAll(".*::", ""))
                .toList();
    }

    /** A marker counts as a row with an empty key. */
    private static List<String> copiedKeys(Scenario shop, String stream) {
        return shop.redis().entries(stream).stream()
                .filter(ResumedStreamsIT::isCopied)
                .map(entry -> entry.getOrDefault("_key", ""))
                .toList();
    }

    private static boolean isCopied(Map<String, String> entry) {
        return Boolean.parseBoolean(entry.get("_snapshot"));
    }
}
