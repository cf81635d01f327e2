package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.RedisContents;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A deleted entity's data stays in Redis, so the entity that takes over its keys has to replace it. */
class ReaddedEntitiesIT {
    private static final String WITHOUT_V = """
            {"table": "public.t", "exclude": ["v"]}""";

    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes().intoStreams();

    @Test
    void anEntityThatIsAddedAgainKeepsNoStaleRowOrExcludedField() {
        deleteEntityAndARow();

        shop.pipeline().save(WITHOUT_V);
        shop.pipeline().command("sync/start?withSnapshot=true");

        awaitReplaced();
    }

    @Test
    void soDoesOneThatBeginsWithoutACopyAndGetsItLater() {
        deleteEntityAndARow();
        shop.pipeline().save(WITHOUT_V);
        shop.pipeline().command("sync/start?withSnapshot=false");
        shop.awaitState("ACTIVE");

        shop.pipeline().command("sync/redo");

        awaitReplaced();
    }

    @Test
    void soDoesOneOfAnotherPipeline() {
        running(shop).pipeline().delete();
        shop.sql("DELETE FROM t WHERE id = 1");
        PipelineClient next = PipelineClient.create(shop::api, "next");
        next.addAgent("postgresql-cdc", shop.database().credentials());
        next.addAgent("redis", shop.redis().credentials());
        next.addAgent("redis-streams", shop.redis().credentials());

        next.save(WITHOUT_V);
        next.start();

        awaitReplaced();
        next.delete();
    }

    @Test
    void anEntityThatIsAddedAgainUnderOtherKeysLeavesNoLookUpOfAnExcludedColumn() {
        shop.sql(
                "CREATE TABLE people (id int PRIMARY KEY, ssn text UNIQUE)", "INSERT INTO people VALUES (1, 'secret')");
        shop.replicate("""
                {"table": "public.people", "target": "redis", "outputs": [
                  {"type": "hash", "key": "old:{id}"}, {"type": "string", "key": "by-ssn:{ssn}", "value": "{id}"}]}""");
        shop.api().delete(shop.pipeline().path("/entities/public.people")).ok();
        // An entity of another name is no successor, and the keys of the deleted one stay.
        shop.replicate("""
                {"table": "public.people", "name": "ids", "target": "redis", "columns": ["id"]}""");
        assertThat(RedisContents.of(shop.redis())).contains("string by-ssn:secret 1", "hash old:1 ssn secret");

        shop.replicate("""
                {"table": "public.people", "target": "redis", "exclude": ["ssn"], "keyMapping": {"prefix": "new"}}""");

        shop.await(() -> assertThat(RedisContents.of(shop.redis()))
                .containsExactly("hash new::1 id 1", "hash public::people::1 id 1"));
    }

    @Test
    void anExclusionThatTheSuccessorGaveUpDoesNotComeBackWithItsName() {
        shop.sql("CREATE TABLE people (id int PRIMARY KEY, city text)", "INSERT INTO people VALUES (1, 'gold')");
        String withoutCity = """
                {"table": "public.people", "target": "redis", "exclude": ["city"]}""";
        shop.replicate(withoutCity);
        shop.api().delete(shop.pipeline().path("/entities/public.people")).ok();
        shop.sql("ALTER TABLE people RENAME city TO tier; ALTER TABLE people ADD city text DEFAULT 'Turin'");
        shop.replicate("""
                {"table": "public.people", "target": "redis"}""");

        shop.pipeline().save(withoutCity);

        shop.awaitHashesMatch("public::people::", "SELECT id, tier FROM people");
    }

    @Test
    void anEntityThatNeverWroteLeavesItsSuccessorNoKeysToRemove() {
        shop.sql("CREATE TABLE people (id int PRIMARY KEY, age int)", "INSERT INTO people VALUES (1, 0)");
        shop.redis().commands().hset("user:7", "id", "7");
        shop.pipeline().save("""
                {"table": "public.people", "target": "redis", "computed": {"share": "1 / row.age"},
                 "outputs": [{"type": "hash", "key": "user:{id}"}]}""");
        shop.pipeline().start();
        shop.awaitError("public.people");
        shop.api().delete(shop.pipeline().path("/entities/public.people")).ok();

        shop.replicate("""
                {"table": "public.people", "target": "redis", "columns": ["id"],
                 "outputs": [{"type": "hash", "key": "person:{id}"}]}""");

        assertThat(RedisContents.of(shop.redis())).containsExactly("hash person:1 id 1", "hash user:7 id 7");
    }

    @Test
    void anEntityWhoseOutputNamesAColumnThatHasBecomeExcludedCanBeDeleted() {
        shop.sql("CREATE TABLE people (id int PRIMARY KEY, email text, old_email text)");
        shop.replicate("""
                {"table": "public.people", "target": "redis", "exclude": ["old_email"],
                 "outputs": [{"type": "string", "key": "email:{id}", "value": "{email}"}]}""");
        shop.sql("ALTER TABLE people DROP old_email; ALTER TABLE people RENAME email TO old_email");
        shop.awaitError("public.people");

        shop.api().delete(shop.pipeline().path("/entities/public.people")).ok();

        assertThat(shop.pipeline().statuses()).isEmpty();
    }

    @Test
    void theKeysThatCountAreThoseThatWereWrittenNotThoseSavedLast() {
        running(shop).pipeline().stop();
        shop.awaitState("HOLD");
        shop.pipeline().save("""
                {"table": "public.t", "target": "redis", "keyMapping": {"prefix": "unwritten"}}""");
        shop.api().delete(shop.pipeline().path("/entities/" + ENTITY)).ok();
        shop.sql("DELETE FROM t WHERE id = 1");

        shop.replicate("""
                {"table": "public.t", "name": "successor", "target": "redis"}""");

        shop.awaitHashesMatch("t");
    }

    @Test
    void soDoThoseThatACopyWroteAfterItsEntityWasDeleted() {
        try (FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());
                Scenario late = Scenario.create()) {
            deleteDuringFirstBatch(late, network, "/entities/public.people");

            late.replicate("""
                    {"table": "public.people", "exclude": ["ssn"], "keyMapping": {"prefix": "new"}}""");

            late.await(() -> assertThat(RedisContents.of(late.redis())).containsExactly("hash new::2 id 2"));
        }
    }

    @Test
    void soDoThoseThatACopyWroteAfterItsPipelineWasDeleted() {
        try (FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());
                Scenario late = Scenario.create()) {
            deleteDuringFirstBatch(late, network, "");

            PipelineClient next = PipelineClient.create(late::api, "next");
            next.addAgent("postgresql-cdc", late.database().credentials());
            next.addAgent("redis", patientCredentials(late, network));
            next.save("""
                    {"table": "public.people", "exclude": ["ssn"], "outputs": [{"type": "hash", "key": "old:{id}"}]}""");
            next.start();

            late.await(() -> assertThat(late.redis().hashes("old:")).isEqualTo(Map.of("old:2", Map.of("id", "2"))));
            next.delete();
        }
    }

    @Test
    void soDoThoseOfABatchThatRedisNeverAcknowledged() {
        try (FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());
                Scenario late = Scenario.create()) {

            FaultyProxy.Fault firstBatch = holdFirstBatch(late, network);
            late.api().delete(late.pipeline().path("/entities/public.people")).ok();
            firstBatch.releaseAndLoseReply();
            late.await(() -> assertThat(RedisContents.of(late.redis())).contains("string by-ssn:secret 1"));

            late.replicate("""
                    {"table": "public.people", "columns": ["id"], "keyMapping": {"prefix": "new"}}""");

            late.await(() ->
                    assertThat(RedisContents.of(late.redis())).containsExactly("hash new::1 id 1", "hash new::2 id 2"));
        }
    }

    private static Credentials patientCredentials(Scenario late, FaultyProxy network) {
        Settings patient = Settings.NONE.with(Setting.COMMAND_TIMEOUT_SECONDS, 60L);
        return ((RedisDatabase) late.redis()).credentials("", network.address(), patient);
    }

    private static FaultyProxy.Fault holdFirstBatch(Scenario late, FaultyProxy network) {
        late.into("redis", patientCredentials(late, network), "{}");
        late.sql(
                "CREATE TABLE people (id int PRIMARY KEY, ssn text UNIQUE)",
                "INSERT INTO people VALUES (1, 'secret'), (2, 'other')");
        late.pipeline().save("""
                {"table": "public.people", "outputs": [
                  {"type": "hash", "key": "old:{id}"}, {"type": "string", "key": "by-ssn:{ssn}", "value": "{id}"}]}""");
        FaultyProxy.Fault firstBatch = network.holdRequest("by-ssn:secret");
        late.pipeline().start();
        firstBatch.awaitStruck();
        return firstBatch;
    }

    /** The batch arrives after the deletion, when the store still says that the entity has never written. */
    private static void deleteDuringFirstBatch(Scenario late, FaultyProxy network, String path) {
        FaultyProxy.Fault firstBatch = holdFirstBatch(late, network);
        late.api().delete(late.pipeline().path(path)).ok();
        firstBatch.release();
        late.await(() -> assertThat(RedisContents.of(late.redis())).contains("string by-ssn:secret 1"));
        late.sql("DELETE FROM people WHERE id = 1");
    }

    private void deleteEntityAndARow() {
        running(shop).api().delete(shop.pipeline().path("/entities/" + ENTITY)).ok();
        shop.sql("DELETE FROM t WHERE id = 1");
    }

    private void awaitReplaced() {
        shop.awaitHashesMatch("public::t::", "SELECT id, n FROM t");
        assertThat(story(shop.awaitEntries(STREAM, 4))).containsExactly("insert 1", "insert 2", "truncate", "insert 2");
    }
}
