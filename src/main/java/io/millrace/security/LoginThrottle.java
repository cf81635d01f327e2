package io.millrace.security;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Makes an address wait ever longer after wrong passwords: after a few for one account, and after more for any
 * accounts. An account stays open to other addresses, or anyone could lock its owner out.
 */
final class LoginThrottle {
    private static final int FREE_FOR_AN_ACCOUNT = 5;
    private static final int FREE_FOR_AN_ADDRESS = 30;
    private static final Duration FIRST_WAIT = Duration.ofSeconds(5);
    private static final int MOST_DOUBLINGS = 6;

    private final Cache<Key, Failures> failures = Caffeine.newBuilder()
            .maximumSize(50_000)
            .expireAfterWrite(Duration.ofMinutes(30))
            .build();

    /** Returns zero if the address may try a password now. */
    Duration waitFor(String username, String address, Instant now) {
        Duration account = waitFor(Key.of(username, address), FREE_FOR_AN_ACCOUNT, now);
        Duration anyAccount = waitFor(new Key(null, address), FREE_FOR_AN_ADDRESS, now);
        return account.compareTo(anyAccount) > 0 ? account : anyAccount;
    }

    void failed(String username, String address, Instant now) {
        count(Key.of(username, address), now);
        count(new Key(null, address), now);
    }

    void succeeded(String username, String address) {
        failures.invalidate(Key.of(username, address));
    }

    private void count(Key key, Instant now) {
        failures.asMap().merge(key, new Failures(1, now), (earlier, one) -> new Failures(earlier.count() + 1, now));
    }

    private Duration waitFor(Key key, int free, Instant now) {
        Failures seen = failures.getIfPresent(key);
        if (seen == null || seen.count() < free) {
            return Duration.ZERO;
        }
        Instant until = seen.last().plus(FIRST_WAIT.multipliedBy(1L << Math.min(seen.count() - free, MOST_DOUBLINGS)));
        return until.isAfter(now) ? Duration.between(now, until) : Duration.ZERO;
    }

    private record Key(@Nullable String username, String address) {
        static Key of(String username, String address) {
            return new Key(username.substring(0, Math.min(username.length(), 100)), address);
        }
    }

    private record Failures(int count, Instant last) {}
}
