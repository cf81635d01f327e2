package io.millrace.service.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.WebhookReceiver;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.status.Notifier.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class WebhookClientTest {

    @Test
    void aReceiverThatHangsIsGivenUpOnForNow() {
        try (WebhookReceiver receiver = new WebhookReceiver()) {
            receiver.answerWith(WebhookReceiver.SILENCE);

            assertThat(post(new WebhookClient(Duration.ofMillis(300)), receiver.url("")))
                    .returns(WebhookResponse.Kind.TRY_AGAIN, WebhookResponse::kind)
                    .matches(answer -> answer.text().contains("did not answer"));
        }
    }

    @Test
    void aReceiverThatIsDownIsToldApart() {
        String url;
        try (WebhookReceiver receiver = new WebhookReceiver()) {
            url = receiver.url("/t0ken");
        }

        assertThat(post(new WebhookClient(), url).text()).contains("refused").doesNotContain("t0ken");
    }

    private static WebhookResponse post(WebhookClient courier, String url) {
        return courier.post(
                new Webhook("1", "hook", new Secret(url), WebhookSignature.newSecret(), List.of(), false),
                new WebhookDelivery(
                        "msg_1",
                        1,
                        Instant.EPOCH,
                        Level.ERROR,
                        "",
                        "{}",
                        WebhookDelivery.State.PENDING,
                        1,
                        Instant.EPOCH,
                        ""));
    }
}
