package io.millrace.redis;

import static io.millrace.redis.Samples.delete;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.row;
import static io.millrace.redis.Samples.stream;
import static io.millrace.redis.Sender.CHECKPOINT;
import static io.millrace.redis.Sender.problemOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.lettuce.core.api.sync.RedisCommands;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.redis.TargetSession.Found;
import io.millrace.redis.access.AclLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AccountsTest {
    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    @AutoClose
    private final RedisDatabase keyspace = SERVER.createDatabase();

    private final RedisCommands<String, String> redis = keyspace.commands();

    @Test
    void theSmallestHashAccountConverges() {
        Destination table = hashes("t");
        redis.hset("t:3", "dropped", "old");
        try (Sender sender =
                new Sender(keyspace.credentials(SERVER.createUser("~t:* +hset +hsetnx +del +select")), table)) {
            sender.write(insert(1, "a", 0), insert(2, "b", 0), delete(1));
            sender.write(Set.of("dropped"), (encoder, out) -> encoder.copied(row(3, "c", 0), Position.START, 1, out));
            sender.session.check();

            assertThat(redis.keys("*")).containsOnly("t:2", "t:3");
            assertThat(redis.hgetall("t:3")).containsOnlyKeys("id", "v", "n");
            assertThat(sender.session.account().exactlyOnce()).isFalse();
            assertThat(sender.session.account().maySweep()).isFalse();
            assertThat(sender.session
                            .existingFields(List.of(new TargetSession.HashField("t:2".getBytes(UTF_8), "v")))
                            .isEmpty())
                    .isTrue();
            Problem sweep =
                    problemOf(() -> sender.findOrphans(Footprint.of(table, Samples.SHAPE), key -> false, keys -> {}));
            assertThat(sweep.code()).isEqualTo(Code.PERMISSION);
            assertThat(sweep.remedy()).contains("ACL SETUSER", "~t:*", "+scan");

            assertThat(sender.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t")).isEqualTo(2);
            sender.target.dropCheckpoint();
        }
    }

    @Test
    void theSmallestStreamAccountStartsAgainAtTheBatchThatFailed() {
        try (Sender sender =
                new Sender(keyspace.credentials(SERVER.createUser("~s:* +xadd +ping +info +select")), stream("t"))) {
            sender.write(insert(1, "a", 0));
            redis.rename("s:t", "s:aside");
            redis.set("s:t", "foreign");
            problemOf(() -> sender.write(insert(2, "b", 0)));
            redis.rename("s:aside", "s:t");

            sender.reopen("t");
            assertThat(sender.reached("t")).isEqualTo(1);
            sender.write(insert(2, "b", 0));
            assertThat(redis.xlen("s:t")).isEqualTo(2);
            assertThat(redis.keys("*")).containsOnly("s:t");
        }
    }

    @Test
    void thePrintedLineIsEnoughAndIsNoticedAtOnce() {
        Destination table = hashes("Order Items*", "ttlSeconds=60", "nullValue=OMIT");
        String user = SERVER.createUser("+select");
        try (Sender sender = new Sender(keyspace.credentials(user), table, stream("t"))) {
            assertThat(sender.session.obstacles()).containsOnlyKeys(table.partId());
            sender.session.check();
            SERVER.call(sender.session.account().fix().statements().get(0));
            assertThat(problemOf(sender.session::check).message()).contains("gained");

            assertThat(sender.reopen().account()).isEqualTo(new TargetSession.Account(true, true, Fix.NONE, List.of()));
            sender.write(insert(1, "a", null));
            assertThat(sender.session
                            .existingFields(List.of(new TargetSession.HashField("Order Items*:1".getBytes(UTF_8), "v")))
                            .get(0))
                    .isTrue();
            List<byte[]> orphans = new ArrayList<>();
            sender.findOrphans(Footprint.of(table, Samples.SHAPE), key -> false, orphans::addAll);
            assertThat(orphans).hasSize(1);
            sender.session.check();
            assertThat(sender.target.preflight(List.of(table, stream("t"))))
                    .isNotEmpty()
                    .allMatch(finding -> finding.outcome() == Finding.Outcome.PASSED);
        }
    }

    @Test
    void theManualPrintsTheSameLine() throws IOException {
        assertThat(Files.readString(Path.of("docs/redis.md")))
                .contains(AclLine.of("millrace", List.of(hashes("customer"))).command());
    }

    @Test
    void findingOutWritesNothing() {
        List<Destination> all = List.of(
                hashes("t", "ttlSeconds=5"), stream("t"), stream("u", "trimStrategy=MAXLEN", "trimAckedOnly=true"));
        for (String rules : List.of("~* +@all", "~* +@all -multi", "~* +@all -exec")) {
            String changes = SERVER.info("rdb_changes_since_last_save");
            try (Target target = Sender.target(keyspace.credentials(SERVER.createUser(rules)))) {
                assertThat(target.preflight(all).get(0).message())
                        .contains(rules.contains("-") ? "at-least-once" : "exactly-once");
            }
            assertThat(SERVER.info("rdb_changes_since_last_save")).isEqualTo(changes);
            assertThat(redis.dbsize()).isZero();
        }
    }

    @Test
    void aSettingThatNeedsAMissingCommandIsRefused() {
        try (Target target = Sender.target(keyspace.credentials(SERVER.createUser("~t:* +hset +del +select")))) {
            target.validate(List.of(hashes("t")));
            Map.of("ttlSeconds=5", "EXPIRE", "nullValue=OMIT", "HDEL", "waitReplicas=1", "WAIT")
                    .forEach((setting, command) -> assertThat(
                                    problemOf(() -> target.validate(List.of(hashes("t", setting))))
                                            .message())
                            .contains(command));
            assertThat(target.preflight(List.of(hashes("other"))))
                    .anyMatch(finding -> finding.outcome() == Finding.Outcome.FAILED
                            && finding.message().contains("HSET"));
        }
    }

    @Test
    void aForbiddenKeyStopsOnlyItsEntity() {
        String user = SERVER.createUser("~millrace:* ~s:t +@all");
        try (Sender sender = new Sender(keyspace.credentials(user), stream("t"), stream("forbidden"))) {
            assertThat(sender.session.account().exactlyOnce()).isTrue();
            RefusedException refusal =
                    catchThrowableOfType(RefusedException.class, () -> sender.write(insert(1, "a", 0)));
            assertThat(refusal.byPart()).containsOnlyKeys("forbidden");
            assertThat(refusal.problem().remedy()).contains("~s:forbidden");

            assertThat(sender.reopen("forbidden").checkpoint().live()).isEqualTo(Position.START);
            sender.send(List.of(stream("t")), insert(1, "a", 0));
            sender.session.await();
            assertThat(redis.xlen("s:t")).isEqualTo(1);
        }
    }

    @Test
    void commandsThatRanBehindADeniedMultiAreNotRepeated() {
        String user = SERVER.createUser("~* +@all");
        try (Sender sender = new Sender(keyspace.credentials(user), stream("t"))) {
            sender.write(insert(1, "a", 0));
            SERVER.call("ACL SETUSER " + user + " -multi");
            assertThat(problemOf(() -> sender.write(insert(2, "b", 0))).code()).isEqualTo(Code.PERMISSION);

            assertThat(sender.reopen().account().exactlyOnce()).isFalse();
            assertThat(sender.reached("t")).isEqualTo(2).isEqualTo(redis.xlen("s:t"));
        }
    }

    @Test
    void theCheckpointMovesToTheStoreAndBack() {
        try (Sender sender = new Sender(keyspace.credentials(), stream("t"))) {
            sender.write(insert(1, "a", 0));
            assertThat(sender.reopenWith(stream("t", "checkpoint=STORE")).found())
                    .isEqualTo(Found.INTACT);
            assertThat(sender.session.account().fix().toString()).contains("checkpoint");
            sender.write(insert(2, "b", 0));
            assertThat(sender.reopen().found()).isEqualTo(Found.INTACT);
            assertThat(redis.exists(CHECKPOINT)).isZero();
            Checkpoint inStore = sender.session.checkpoint();

            assertThat(sender.reopenWith(stream("t")).found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t")).isEqualTo(2);
            sender.write(insert(3, "c", 0));
            // As after a crash, before the store heard of the move.
            assertThat(sender.open(inStore, Set.of()).found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t")).isEqualTo(3);
        }
    }

    @Test
    void aCheckpointLeftInRedisDoesNotOutrankTheStore() {
        try (Sender sender = new Sender(keyspace.credentials(), stream("t"))) {
            sender.write(insert(1, "a", 0));
            sender.reopenWith(stream("t", "checkpoint=STORE"));
            sender.write(insert(2, "b", 0));

            assertThat(sender.reopenWith(stream("t")).found()).isEqualTo(Found.INTACT);
            assertThat(sender.reached("t")).isEqualTo(2);
        }
    }

    @Test
    void aSmallAccountGoesOnFromAFullOneOnlyOnTheSameRedis() {
        String small = SERVER.createUser("~t:* +hset +del +select");
        try (Sender full = new Sender(keyspace.credentials(), hashes("t"));
                RedisDatabase another = SERVER.createDatabase()) {
            full.write(insert(1, "a", 0));
            try (Sender same = new Sender(keyspace.credentials(small), full.session.checkpoint(), hashes("t"));
                    Sender moved = new Sender(another.credentials(small), full.session.checkpoint(), hashes("t"))) {
                assertThat(same.session.found()).isEqualTo(Found.INTACT);
                assertThat(same.reached("t")).isEqualTo(1);
                assertThat(moved.session.found()).isEqualTo(Found.LOST);
                assertThat(moved.session.checkpoint().parts()).isEmpty();
            }
        }
    }

    @Test
    void aCheckpointInTheStoreSpeaksForOneRedisOnly() {
        Destination table = hashes("t", "checkpoint=STORE");
        try (Sender sender = new Sender(keyspace.credentials(), table);
                RedisDatabase another = SERVER.createDatabase()) {
            sender.write(insert(1, "a", 0));
            assertThat(redis.keys("*")).containsOnly("t:1");
            try (Sender moved = new Sender(another.credentials(), sender.session.checkpoint(), table)) {
                assertThat(moved.session.found()).isEqualTo(Found.LOST);
                assertThat(moved.session.checkpoint().parts()).isEmpty();
            }
        }
    }
}
