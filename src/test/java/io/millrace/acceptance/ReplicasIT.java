package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.SharedStore;
import org.junit.jupiter.api.Test;

class ReplicasIT {
    @Test
    void aServiceStartsOnPostgresql() {
        try (SharedStore store = new SharedStore()) {
            assertThat(store.startReplica("a").api().get("/pipelines").status()).isEqualTo(200);
        }
    }
}
