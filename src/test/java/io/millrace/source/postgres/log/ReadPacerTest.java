package io.millrace.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReadPacerTest {
    private static final long A_MINUTE = 60_000_000;

    private final ReadPacer pacer = new ReadPacer();
    private long nowMicros = 2 * A_MINUTE;

    @Test
    void aBusyServerThatKeepsUpIsNotHeldUp() {
        send(1000, 100, 300);

        assertThat(pacer.isBehind()).isFalse();
    }

    @Test
    void liveTransactionsAreNotHeldUpForTheirSlowCommits() {
        for (int transaction = 0; transaction < 100; transaction++) {
            nowMicros += 1000;
            send(3, 100, 50_000);

            assertThat(pacer.isBehind()).isFalse();
        }
    }

    @Test
    void aCommitTimeAheadOfTheSendersClockIsNoDelay() {
        send(1000, 100, -A_MINUTE);

        assertThat(pacer.isBehind()).isFalse();
    }

    @Test
    void theRestsEndWithTheBacklog() {
        send(1000, 100, A_MINUTE);
        send(1, 100, 300);

        assertThat(pacer.isBehind()).isFalse();
    }

    @Test
    void aRestAddsAtMostAQuarterToTheDelay() {
        send(1000, 100, 8000);

        assertThat(pacer.takePauseMicros()).isEqualTo(2000);
    }

    @Test
    void aReaderThatHearsNothingMoreRestsOnlyOnce() {
        send(1000, 100, A_MINUTE);
        assertThat(pacer.isBehind()).isTrue();

        pacer.takePauseMicros();

        assertThat(pacer.isBehind()).isFalse();
    }

    @Test
    void widerRowsFillTheSendersBufferSoonerAndGetShorterRests() {
        send(1000, 100, A_MINUTE);
        long narrow = pacer.takePauseMicros();
        send(1000, 1000, A_MINUTE);

        assertThat(narrow).isBetween(5000L, 20_000L);
        assertThat(pacer.takePauseMicros()).isEqualTo(narrow / 10);
    }

    /** One right after the other. */
    private void send(int messages, int bytes, long delayMicros) {
        for (int message = 0; message < messages; message++) {
            nowMicros += 5;
            pacer.recordMessage(bytes, nowMicros - delayMicros, nowMicros);
        }
    }
}
