package io.millrace.redis;

import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.TestLease;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.ProblemException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeposedWriterTest {
    private static final RedisServer REDIS = RedisServer.shared();
    private static final String SMALL_ACCOUNT = "~t:* +hset +hsetnx +del +select";

    private final TestLease lease = new TestLease();

    @AutoClose
    private final RedisDatabase redis = REDIS.createDatabase();

    @Test
    void itCannotTakeTheCheckpointBackEvenIfItsClockStoodStill() {
        try (Sender deposed = Sender.under(lease, redis.credentials(), stream("t"))) {
            lease.loseUnnoticed();
            try (Sender heir = new Sender(redis.credentials(), stream("t"))) {
                assertThatThrownBy(() -> deposed.write(insert(1, "late", 0))).hasMessageContaining("taken over");
                assertThatThrownBy(deposed::reopen).hasMessageContaining("lost its lease");
                assertThatThrownBy(deposed.target::dropCheckpoint).hasMessageContaining("lost its lease");

                heir.write(insert(2, "in time", 0));
            }
            assertThat(redis.entries("s:t"))
                    .extracting(entry -> entry.get("id"))
                    .containsExactly("2");
            assertThat(deposed.target.mayHaveWrittenLate()).isFalse();
        }
    }

    @Test
    void aSmallAccountSendsNothingMore() {
        try (Sender deposed = Sender.under(lease, redis.credentials(REDIS.createUser(SMALL_ACCOUNT)), hashes("t"))) {
            deposed.write(insert(1, "in time", 0));
            lease.lose();

            assertThatThrownBy(() -> deposed.write(insert(1, "late", 0))).isInstanceOf(ProblemException.class);

            assertThat(redis.commands().hget("t:1", "v")).isEqualTo("in time");
            assertThat(deposed.target.mayHaveWrittenLate()).isFalse();
        }
    }

    @Test
    void aSmallAccountWhoseClockStoodStillOwnsUpOnceTheStoreHasToldIt() {
        try (Sender deposed = Sender.under(lease, redis.credentials(REDIS.createUser(SMALL_ACCOUNT)), hashes("t"))) {
            lease.loseUnnoticed();
            deposed.write(insert(1, "late", 0));

            assertThatThrownBy(lease::confirm).hasMessageContaining("lost its lease");

            assertThat(deposed.target.mayHaveWrittenLate()).isTrue();
        }
    }

    /** The first is stuck in the network. The second is more than the sockets' buffers hold, and so is half sent. */
    @ParameterizedTest
    @ValueSource(ints = {1, 24 << 20})
    void aBatchOfASmallAccountThatMayArriveLateIsOwnedUpTo(int bytes) {
        try (FaultyProxy network = FaultyProxy.before(REDIS.port());
                Sender deposed = Sender.under(
                        lease,
                        redis.credentials(REDIS.createUser(SMALL_ACCOUNT), network.address(), Settings.NONE),
                        hashes("t"))) {
            FaultyProxy.Fault halfWay = network.holdRequest("first of many");

            deposed.send(insert(1, "first of many", 0), insert(2, "x".repeat(bytes), 0));
            halfWay.awaitStruck();

            lease.lose();
            if (bytes == 1) {
                deposed.target.close();
            }
            halfWay.release();

            Waits.await().until(deposed.target::mayHaveWrittenLate);
        }
    }
}
