package io.millrace.service.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes one HTTP request to a webhook. It never reads the response's body, and passes on no exception's text, which may
 * quote the response.
 */
@Component
final class WebhookClient {

    static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final Duration timeout;
    private final Supplier<HttpClient> client = SingletonSupplier.of(() -> HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(TIMEOUT)
            .build())::obtain;

    WebhookClient() {
        this(TIMEOUT);
    }

    WebhookClient(Duration timeout) {
        this.timeout = timeout;
    }

    WebhookResponse post(Webhook webhook, WebhookDelivery delivery) {
        try {
            HttpResponse<InputStream> response =
                    client.get().send(request(webhook, delivery), HttpResponse.BodyHandlers.ofInputStream());
            response.body().close();
            long retryAfter = response.headers()
                    .firstValue("Retry-After")
                    .filter(seconds -> seconds.matches("[0-9]{1,9}"))
                    .map(Long::parseLong)
                    .orElse(0L);
            return WebhookResponse.of(response.statusCode(), retryAfter);
        } catch (HttpTimeoutException late) {
            return WebhookResponse.tryAgain("The receiver did not answer within " + timeout.toSeconds() + " seconds.");
        } catch (SSLException distrust) {
            return WebhookResponse.tryAgain(
                    "TLS failed. Check that the receiver speaks HTTPS, with a certificate for this host name"
                            + " that the JVM trusts.");
        } catch (ConnectException unreachable) {
            return WebhookResponse.tryAgain(
                    NestedExceptionUtils.getMostSpecificCause(unreachable) instanceof UnresolvedAddressException
                            ? "The host is unknown. Check its name."
                            : "The connection was refused. Check the port, and that the receiver runs.");
        } catch (IOException | IllegalArgumentException broken) {
            return WebhookResponse.tryAgain(
                    "The connection ended without an HTTP answer. Check the port, and http against https.");
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return WebhookResponse.tryAgain("Millrace stopped before the receiver answered.");
        }
    }

    private HttpRequest request(Webhook webhook, WebhookDelivery delivery) {
        URI url = URI.create(webhook.url().reveal());
        long now = Instant.now().getEpochSecond();
        HttpRequest.Builder request = HttpRequest.newBuilder(url)
                .timeout(timeout)
                .header("Content-Type", "application/json")
                .header("User-Agent", "Millrace")
                .header("webhook-id", delivery.id())
                .header("webhook-timestamp", Long.toString(now))
                .header("webhook-signature", WebhookSignature.of(webhook.secret(), delivery.id(), now, delivery.body()))
                .POST(HttpRequest.BodyPublishers.ofString(delivery.body(), UTF_8));
        if (url.getUserInfo() != null) {
            String login = url.getUserInfo().contains(":") ? url.getUserInfo() : url.getUserInfo() + ":";
            request.header("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
        }
        return request.build();
    }
}
