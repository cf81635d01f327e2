package io.millrace.ui.running;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.status.RouteStatus.CopyProgress;
import org.junit.jupiter.api.Test;

class CopyViewTest {
    @Test
    void theTimeLeftFollowsFromTheRateSoFar() {
        assertThat(CopyView.of(new CopyProgress(250_000, 1_000_000, 25_000)))
                .isEqualTo(new CopyView(25L, "250,000 of about 1,000,000", "10,000 rows/s · 1 min 15 s left"));
    }

    @Test
    void pastTheEstimateNoEndIsPromised() {
        assertThat(CopyView.of(new CopyProgress(1500, 1500, 500)))
                .isEqualTo(new CopyView(null, "1,500 rows", "3,000 rows/s"));
    }

    @Test
    void beforeTheFirstRowThereIsNoRate() {
        assertThat(CopyView.of(new CopyProgress(0, 0, 0)).pace()).isEmpty();
    }
}
