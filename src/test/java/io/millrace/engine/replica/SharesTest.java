package io.millrace.engine.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharesTest {
    @Test
    void pipelinesGoToTheIdlestUnlessAReplicaHasTheirJournal() {
        Shares shares = new Shares(List.of("c", "b", "a"), List.of("a", "a", "b", "dead"));

        assertThat(shares.assign(Optional.of("a"))).isEqualTo("a");
        assertThat(Stream.generate(() -> shares.assign(Optional.empty())).limit(3))
                .containsExactly("c", "b", "c");
    }

    @Test
    void aPipelineMovesOnlyIfThatMakesTheSpreadMoreEven() {
        assertThat(new Shares(List.of("a", "b"), List.of("a", "a", "b")).hasTooMany("a"))
                .isFalse();
        assertThat(new Shares(List.of("a", "b"), List.of("a", "a")).hasTooMany("a"))
                .isTrue();
        assertThat(new Shares(List.of("a", "b"), List.of("a", "a")).hasTooMany("b"))
                .isFalse();
        assertThat(new Shares(List.of("a"), List.of("a", "a")).hasTooMany("a")).isFalse();
    }
}
