package io.millrace.source.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.change.Position;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private final Progress progress = new Progress(new Position(1, 100, 0));

    @Test
    void theEmptyReplyThatOpensAStreamDoesNotSkipTheEventsAtItsStart() {
        progress.dryAt(100);
        assertThat(progress.position()).isEqualTo(new Position(1, 100, 0));
        assertThat(progress.event(100)).isEqualTo(new Position(1, 100, 1));
        progress.dryAt(100);
        assertThat(progress.position()).isEqualTo(new Position(1, 101, 0));
    }

    @Test
    void aTransactionThatIsUnderWayIsResumedFromItsFirstEvent() {
        progress.event(105);
        assertThat(progress.event(105)).isEqualTo(new Position(1, 105, 2));
        assertThat(progress.betweenTransactions()).isEqualTo(new Position(1, 105, 0));
        assertThat(progress.event(106)).isEqualTo(new Position(1, 106, 1));
    }
}
