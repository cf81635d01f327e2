package io.millrace.service.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.status.Notifier.Level;
import io.millrace.service.webhook.WebhookDelivery.State;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WebhookDeliveryTest {
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");

    @Test
    void thePauseDoublesUpToFiveMinutes() {
        assertThat(IntStream.of(1, 2, 3, 9, 10, 400).mapToObj(attempts -> pause(attempts, WebhookResponse.of(503, 0))))
                .containsExactly(1L, 2L, 4L, 256L, 300L, 300L);
    }

    @Test
    void aReceiverMayAskForALongerPauseWithinTheSameLimit() {
        assertThat(pause(1, WebhookResponse.of(429, 30))).isEqualTo(30);
        assertThat(pause(1, WebhookResponse.of(429, 86_400))).isEqualTo(300);
    }

    @Test
    void itEndsWhenAcceptedRejectedOrADayOld() {
        assertThat(tried(1).after(WebhookResponse.of(204, 0), NOW).state()).isEqualTo(State.DELIVERED);
        assertThat(tried(1).after(WebhookResponse.of(413, 0), NOW).state()).isEqualTo(State.FAILED);
        assertThat(tried(1).after(WebhookResponse.of(401, 0), NOW.plusSeconds(86_400))
                        .state())
                .isEqualTo(State.PENDING);
        assertThat(tried(1).after(WebhookResponse.of(401, 0), NOW.plusSeconds(86_401))
                        .state())
                .isEqualTo(State.FAILED);
    }

    private static long pause(int attempts, WebhookResponse answer) {
        return Duration.between(NOW, tried(attempts).after(answer, NOW).nextAt())
                .toSeconds();
    }

    private static WebhookDelivery tried(int attempts) {
        return new WebhookDelivery("msg_1", 1, NOW, Level.ERROR, "", "{}", State.PENDING, attempts, NOW, "");
    }
}
