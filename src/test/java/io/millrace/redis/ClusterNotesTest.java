package io.millrace.redis;

import static io.millrace.redis.EmbedNotes.NAME;
import static io.millrace.redis.IndexedTable.INDEXED;
import static io.millrace.redis.IndexedTable.NOTES;
import static io.millrace.redis.IndexedTable.indexed;
import static io.millrace.redis.Samples.at;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.row;
import static io.millrace.redis.Samples.set;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisContents;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Row;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterNotesTest {

    @AutoClose
    private static final RedisCluster CLUSTER = RedisCluster.start();

    @BeforeEach
    void empty() {
        CLUSTER.primaries().forEach(primary -> primary.commands().flushall());
    }

    @Test
    void notesSpreadOverEveryShardFollowTheirSlotAndGoWithThePart() {
        try (Sender sender = new Sender(CLUSTER.credentials(), hashes("t"))) {
            EmbedNotes notes = new EmbedNotes(sender);
            notes.write(0, 5000);
            assertThat(CLUSTER.primaries())
                    .allSatisfy(primary ->
                            assertThat(primary.commands().keys(NAME + ":*")).hasSizeGreaterThan(10));

            CLUSTER.moveSlot(RedisCluster.slot(NAME + ":buckets"));
            CLUSTER.moveSlot(RedisCluster.slot(NAME + ":20"));
            notes.write(5000, 10_000);
            notes.assertPresent(0, 10_000);

            sender.session.send(new Batch(new CommandBuffer(0), at(9), Map.of(), Set.of("t"), Map.of()));
            sender.session.await();
            assertThat(CLUSTER.keysWith(NAME)).isEmpty();
        }
    }

    @Test
    void aSplitThatStopsBeforeItsHeaderLosesNoNoteAndBringsNoneBack() {
        assertSurvivesFailedSplit(sender -> {
            Map<String, String> header = CLUSTER.commands().hgetall(NAME + ":buckets");
            CLUSTER.commands().set(NAME + ":buckets", "foreign");
            assertThat(problemOf(() -> new EmbedNotes(sender).write(1000, 2000)).message())
                    .contains(":buckets");
            CLUSTER.commands().del(NAME + ":buckets");
            CLUSTER.commands().hset(NAME + ":buckets", header);
        });
    }

    @Test
    void aSplitThatStopsAfterItsHeaderLosesNoNoteAndBringsNoneBack() {
        assertSurvivesFailedSplit(sender -> {
            CLUSTER.primaries().forEach(primary -> primary.call("ACL SETUSER default -hdel"));
            try {
                assertThat(problemOf(() -> new EmbedNotes(sender).write(1000, 2000))
                                .message())
                        .contains("hdel");
            } finally {
                CLUSTER.primaries().forEach(primary -> primary.call("ACL SETUSER default +hdel"));
            }
        });
    }

    private static void assertSurvivesFailedSplit(Consumer<Sender> failingBatch) {
        try (Sender sender = new Sender(CLUSTER.credentials(), hashes("t"))) {
            EmbedNotes notes = new EmbedNotes(sender);
            notes.write(0, 1000);
            failingBatch.accept(sender);
            assertThat(CLUSTER.keysWith(NAME)).hasSizeGreaterThan(20);
            sender.reopen("t");
            notes.assertPresent(0, 1000);

            CommandBuffer removals = new CommandBuffer(4096);
            IntStream.range(0, 500).forEach(number -> notes.notes().remove(notes.id(number), removals));
            sender.write(removals);
            notes.write(1000, 10_000);

            notes.assertAbsent(0, 500);
            notes.assertPresent(500, 10_000);
            assertThat(CLUSTER.keysWith(NAME).stream()
                            .filter(key -> !key.endsWith(":buckets"))
                            .mapToLong(CLUSTER.commands()::hlen)
                            .sum())
                    .isEqualTo(9500);
        }
    }

    @Test
    void aBatchThatFailsOnTheNoteOfAHolderFreesTheLookUpWhenRepeated() {
        CLUSTER.commands().hset(NOTES + ":buckets", Map.of("format", "2", "count", "1000", "end", "1000"));
        try (Sender sender = new Sender(CLUSTER.credentials(), INDEXED)) {
            sender.write(insert(1, "a", 1));
            String bucket = CLUSTER.keysWith(NOTES).stream()
                    .filter(key -> CLUSTER.commands().hexists(key, "holder1:by-v:a"))
                    .findAny()
                    .orElseThrow();
            Map<String, String> holder = CLUSTER.commands().hgetall(bucket);
            Change change = set(1, "b", 1);
            problemOf(() -> sender.write(Set.of(), (encoder, out) -> {
                encoder.prepare(change, out.noteCache());
                sender.session.readNotes(out.noteCache());
                encoder.change(change, out);
                CLUSTER.commands().set(bucket, "foreign");
            }));
            CLUSTER.commands().del(bucket);
            CLUSTER.commands().hset(bucket, holder);

            sender.reopen("t");
            sender.write(change);
            sender.write(insert(2, "a", 1));

            assertThat(RedisContents.of(CLUSTER)).isEqualTo(indexed(List.of(row(1, "b", 1), row(2, "a", 1))));
        }
    }

    @Test
    void notesOfFormat1MoveToEveryShardAndAreSweptThere() {
        CLUSTER.commands()
                .hset(
                        NOTES,
                        IntStream.range(0, 2000).boxed().collect(Collectors.toMap(id -> "1:" + id, id -> "k1:x0:")));
        try (Sender sender = new Sender(CLUSTER.credentials(), INDEXED)) {
            sender.write(new CommandBuffer(0));
            Waits.await().pollInSameThread().until(() -> {
                sender.session.check();
                return CLUSTER.commands().exists(NOTES) == 0;
            });
            Row only = row(7, "a", 1);
            Mirror mirror = new Mirror(sender, INDEXED);

            assertThat(mirror.repair(only))
                    .contains("stale " + NOTES + " 1:7")
                    .filteredOn(found -> found.startsWith("extra " + NOTES))
                    .hasSize(1999);
            assertThat(mirror.repair(only)).isEmpty();
        }
    }
}
