package io.millrace.api;

import static io.millrace.api.Answers.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import io.millrace.fixture.WebhookReceiver;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class WebhooksIT {
    private static final String HOOK = "/webhooks/pager";

    private final WebhookReceiver receiver = new WebhookReceiver();
    private final MillraceProcess millrace = MillraceProcess.shared();
    private final ApiClient api = millrace.api();

    @AfterEach
    void close() {
        api.delete(HOOK);
        api.delete("/webhooks/silent");
        receiver.close();
    }

    @Test
    void anErrorArrivesSignedWithoutItsRowAtTheChosenLevelsWhileAnotherReceiverHangs() throws GeneralSecurityException {
        String secret = api.post(
                        "/webhooks", Map.of("name", "pager", "url", receiver.url("/t0ken?k=v"), "levels", "error"))
                .ok()
                .json()
                .required("secret")
                .asString();
        try (Scenario shop = Scenario.create().intoHashes();
                WebhookReceiver silent = new WebhookReceiver()) {
            silent.answerWith(WebhookReceiver.SILENCE);
            api.post("/webhooks", Map.of("name", "silent", "url", silent.url(""), "levels", "info"))
                    .ok();
            shop.pipeline().command("maintenance/enter").ok();
            shop.pipeline().command("maintenance/exit").ok();
            shop.sql("CREATE TABLE a (id text PRIMARY KEY, n int); INSERT INTO a VALUES ('ada@example.com', 0)");
            shop.pipeline().save("{\"table\": \"a\", \"computed\": {\"share\": \"1 / row.n\"}}");
            shop.pipeline().start();
            shop.await(() -> assertThat(receiver.calls(shop.pipeline().id())).isNotEmpty());

            shop.await(() -> assertThat(silent.calls()).isNotEmpty());

            WebhookReceiver.Call call = receiver.calls(shop.pipeline().id()).get(0);
            assertThat(api.get("/notifications/" + call.json().required("id").asLong())
                            .body())
                    .contains("ada@example.com");
            assertThat(call.body())
                    .contains("\"level\":\"ERROR\"", "\"entityName\":\"public.a\"", "\"groupId\":\"_default\"")
                    .doesNotContain("ada@example.com");
            assertThat(call.path()).isEqualTo("/t0ken?k=v");
            assertThat(Long.parseLong(call.header("webhook-timestamp")))
                    .isBetween(
                            Instant.now().getEpochSecond() - 300, Instant.now().getEpochSecond());
            assertSigned(call, Base64.getDecoder().decode(secret.substring("whsec_".length())));
        }
        assertThat(api.get("/webhooks").body() + api.get("/audit").body() + millrace.log())
                .doesNotContain(secret, "t0ken");
    }

    @Test
    void aTestSaysWhatCameOfItButNeverWhatTheReceiverWrote() throws GeneralSecurityException {
        String secret = "a secret of my own choice";
        String url = receiver.url("/in").replace("//", "//ada:p%40ss@");
        JsonNode shown = api.post("/webhooks", Map.of("name", "pager", "url", url, "secret", secret, "paused", true))
                .ok()
                .json();
        assertThat(shown.required("url").asString()).isEqualTo(receiver.url("/<hidden>"));
        assertThat(shown.required("secret").asString()).isEqualTo("<hidden>");
        api.put(HOOK, shown).ok();

        assertThat(api.post(HOOK + "/test").ok().body()).contains("DELIVERED");
        assertSigned(receiver.calls().get(0), secret.getBytes(UTF_8));
        assertThat(receiver.calls().get(0).header("Authorization"))
                .isEqualTo("Basic " + Base64.getEncoder().encodeToString("ada:p@ss".getBytes(UTF_8)));

        receiver.answerWith(307);
        assertThat(api.post(HOOK + "/test").ok().body()).contains("FAILED", "307", "Redirects are not followed");
        assertThat(receiver.calls()).map(WebhookReceiver.Call::path).containsExactly("/in", "/in");
        assertThat(api.get(HOOK + "/deliveries").ok().body() + millrace.log())
                .contains("307")
                .doesNotContain(WebhookReceiver.PRIVATE_WORDS);
    }

    @Test
    void aPauseAlsoEndsTheDeliveryThatWasBeingRetried() {
        receiver.answerWith(503);
        api.post("/webhooks", Map.of("name", "pager", "url", receiver.url(""), "levels", "info"))
                .ok();
        PipelineClient pipeline = PipelineClient.create(() -> api, "paused hook");
        pipeline.command("maintenance/enter").ok();
        pipeline.delete();
        Waits.await().until(() -> !receiver.calls().isEmpty());

        JsonNode paused =
                api.put(HOOK, Map.of("name", "pager", "paused", true)).ok().json();

        assertThat(paused.required("backlog").asInt()).isZero();
        assertThat(api.get(HOOK + "/deliveries").ok().body()).contains("FAILED", "was paused");
    }

    @Test
    void aBadUrlOrSecretIsRefusedWithoutBeingQuoted() {
        for (String url : List.of(
                "",
                "t0ken",
                receiver.url("/t0ken").replace("http", "ftp"),
                receiver.url("/t0ken b"),
                receiver.url("/<hidden>"))) {
            ApiClient.Response refusal = api.post("/webhooks", Map.of("name", "pager", "url", url));
            assertRefused(refusal, 400, "'url'");
            assertThat(refusal.body()).doesNotContain("t0ken");
        }
        assertRefused(
                api.post("/webhooks", Map.of("name", "pager", "url", receiver.url(""), "secret", "short")),
                400,
                "too short");
        assertRefused(
                api.post("/webhooks", Map.of("name", "pager", "url", receiver.url(""), "level", "INFO")),
                400,
                "levels");
    }

    private static void assertSigned(WebhookReceiver.Call call, byte[] key) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        String signed = String.join(".", call.header("webhook-id"), call.header("webhook-timestamp"), call.body());
        assertThat(call.header("webhook-signature"))
                .isEqualTo("v1," + Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8))));
    }
}
