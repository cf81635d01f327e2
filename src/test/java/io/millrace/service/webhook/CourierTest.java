package io.millrace.service.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Receiver;
import io.millrace.model.pipeline.Secret;
import io.millrace.store.Notifier.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class CourierTest {

    @Test
    void aReceiverThatHangsIsGivenUpOnForNow() {
        try (Receiver receiver = new Receiver()) {
            receiver.answerWith(Receiver.SILENCE);

            assertThat(post(new Courier(Duration.ofMillis(300)), receiver.url("")))
                    .returns(Answer.Kind.TRY_AGAIN, Answer::kind)
                    .matches(answer -> answer.text().contains("did not answer"));
        }
    }

    @Test
    void aReceiverThatIsDownIsToldApart() {
        String url;
        try (Receiver receiver = new Receiver()) {
            url = receiver.url("/t0ken");
        }

        assertThat(post(new Courier(), url).text()).contains("refused").doesNotContain("t0ken");
    }

    private static Answer post(Courier courier, String url) {
        return courier.post(
                new Webhook("1", "hook", new Secret(url), Signature.newSecret(), List.of(), false),
                new Delivery(
                        "msg_1",
                        1,
                        Instant.EPOCH,
                        Level.ERROR,
                        "",
                        "{}",
                        Delivery.State.PENDING,
                        1,
                        Instant.EPOCH,
                        ""));
    }
}
