package io.millrace.source.postgres.log;

import io.millrace.source.postgres.connection.PostgresSession;
import java.time.Duration;

/** Left alone, the kernel widens a connection's receive window until none of {@link ReadPacer}'s rests closes it. */
final class ReceiveWindow {
    private static final int NARROW_BYTES = 64 << 10;
    /** One window arrives in each round trip, which at this distance is still 130 MB a second. */
    private static final Duration NEAR_ROUND_TRIP = Duration.ofNanos(500_000);
    /** A busy machine makes some of them slow. */
    private static final int ROUND_TRIPS = 8;

    private ReceiveWindow() {}

    static void narrowIfNear(PostgresSession replication) {
        for (int trip = 0; trip < ROUND_TRIPS; trip++) {
            long start = System.nanoTime();
            replication.execute("SHOW server_encoding");
            if (System.nanoTime() - start <= NEAR_ROUND_TRIP.toNanos()) {
                replication.setReceiveBufferSize(NARROW_BYTES);
                return;
            }
        }
    }
}
