package io.millrace.engine.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PipelineSharesTest {
    @Test
    void pipelinesGoToTheIdlestUnlessAReplicaHasTheirJournal() {
        PipelineShares shares = new PipelineShares(List.of("c", "b", "a"), List.of("a", "a", "b", "dead"));

        assertThat(shares.assign(Optional.of("a"))).isEqualTo("a");
        assertThat(Stream.generate(() -> shares.assign(Optional.empty())).limit(3))
                .containsExactly("c", "b", "c");
    }

    @Test
    void aPipelineMovesOnlyIfThatMakesTheSpreadMoreEven() {
        assertThat(new PipelineShares(List.of("a", "b"), List.of("a", "a", "b")).hasTooMany("a"))
                .isFalse();
        assertThat(new PipelineShares(List.of("a", "b"), List.of("a", "a")).hasTooMany("a"))
                .isTrue();
        assertThat(new PipelineShares(List.of("a", "b"), List.of("a", "a")).hasTooMany("b"))
                .isFalse();
        assertThat(new PipelineShares(List.of("a"), List.of("a", "a")).hasTooMany("a"))
                .isFalse();
    }
}
