package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class LoginThrottleTest {
    private static final Instant NOW = Instant.parse("2026-03-01T12:00:00Z");

    private final LoginThrottle throttle = new LoginThrottle();

    @Test
    void theWaitStartsAtTheFifthFailureAndDoublesUpToABound() {
        fail("admin", 4);
        assertThat(throttle.waitFor("admin", "here", NOW)).isZero();
        fail("admin", 1);
        assertThat(throttle.waitFor("admin", "here", NOW)).isEqualTo(Duration.ofSeconds(5));
        assertThat(throttle.waitFor("admin", "here", NOW.plusSeconds(5))).isZero();
        fail("admin", 1);
        assertThat(throttle.waitFor("admin", "here", NOW)).isEqualTo(Duration.ofSeconds(10));
        fail("admin", 100);
        assertThat(throttle.waitFor("admin", "here", NOW)).isEqualTo(Duration.ofSeconds(320));
    }

    @Test
    void aStrangerCannotLockTheOwnerOut() {
        fail("admin", 100);

        assertThat(throttle.waitFor("admin", "elsewhere", NOW)).isZero();
    }

    @Test
    void tryingManyAccountsSlowsTheAddress() {
        for (int account = 0; account < 30; account++) {
            fail("user" + account, 1);
        }

        assertThat(throttle.waitFor("another", "here", NOW)).isPositive();
    }

    @Test
    void aSuccessClearsTheAccountsCount() {
        fail("admin", 4);
        throttle.succeeded("admin", "here");
        fail("admin", 4);

        assertThat(throttle.waitFor("admin", "here", NOW)).isZero();
    }

    private void fail(String username, int times) {
        for (int attempt = 0; attempt < times; attempt++) {
            throttle.failed(username, "here", NOW);
        }
    }
}
