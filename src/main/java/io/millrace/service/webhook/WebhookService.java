package io.millrace.service.webhook;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.Notifier.Level;
import io.millrace.store.Locks;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/** Stores the webhooks, and finds each by its id or its name. {@link WebhookSender} delivers to them. */
@Service
public final class WebhookService {

    public static final List<Level> DEFAULT_LEVELS = List.of(Level.WARNING, Level.ERROR);

    private static final String LOCK = "webhooks";
    private static final int MAX_WEBHOOKS = 20;
    private static final int MAX_URL_LENGTH = 2000;

    private final WebhookStore store;
    private final WebhookDeliveryStore deliveries;
    private final WebhookPayloads payloads;
    private final WebhookClient client;
    private final Locks locks;

    WebhookService(
            WebhookStore store,
            WebhookDeliveryStore deliveries,
            WebhookPayloads payloads,
            WebhookClient client,
            Locks locks) {
        this.store = store;
        this.deliveries = deliveries;
        this.payloads = payloads;
        this.client = client;
        this.locks = locks;
    }

    public List<Webhook> all() {
        return store.all();
    }

    public Webhook get(String idOrName) {
        return store.find(idOrName)
                .or(() -> store.all().stream()
                        .filter(webhook -> webhook.name().equals(idOrName))
                        .findFirst())
                .orElseThrow(() -> Refusal.notFound(
                        "There is no webhook with the id or name " + Refusal.quote(idOrName) + ".",
                        Fix.of("{} to see those that exist.", action(Action.LIST_WEBHOOKS))));
    }

    /** Returns the pending delivery and the latest that have ended, newest first. */
    public List<WebhookDelivery> deliveries(Webhook webhook) {
        return deliveries.latest(webhook.id());
    }

    /** Returns how many notifications the webhook has yet to get. */
    public long backlog(Webhook webhook) {
        return store.queued(webhook) + (deliveries.pending(webhook.id()).isPresent() ? 1 : 0);
    }

    public Saved add(Webhook.Draft draft) {
        return locks.call(LOCK, () -> {
            if (store.all().size() >= MAX_WEBHOOKS) {
                throw Refusal.invalid(
                        "There are " + MAX_WEBHOOKS + " webhooks, which is the limit.", "Delete one first.");
            }
            Secret generated = given(draft.secret()).isEmpty() ? WebhookSignature.newSecret() : Secret.NONE;
            String id = Names.newId(candidate -> store.find(candidate).isPresent());
            return new Saved(save(id, draft, null, generated), generated);
        });
    }

    /**
     * Replaces a webhook. The change may have fixed a failure, so a delivery that waits for its retry is tried at once.
     */
    public Webhook replace(String idOrName, Webhook.Draft draft) {
        return locks.call(LOCK, () -> {
            Webhook old = get(idOrName);
            Webhook saved = save(old.id(), draft, old, old.secret());
            if (saved.paused()) {
                deliveries.giveUp(old.id(), "The webhook was paused.");
            } else {
                deliveries.retryNow(old.id());
            }
            return saved;
        });
    }

    public void delete(String idOrName) {
        locks.run(LOCK, () -> store.delete(get(idOrName).id()));
    }

    /** Sends a message now, once, ahead of any queue and also to a paused webhook. */
    public WebhookDelivery test(String idOrName) {
        Webhook webhook = get(idOrName);
        WebhookDelivery test = payloads.test().attempted(Instant.now());
        WebhookDelivery tried = test.after(client.post(webhook, test), Instant.now());
        deliveries.add(webhook.id(), tried);
        return tried;
    }

    private Webhook save(String id, Webhook.Draft draft, @Nullable Webhook old, Secret otherwise) {
        Secret url = given(draft.url());
        Secret secret = given(draft.secret());
        Webhook webhook = new Webhook(
                id,
                Names.checked("name", draft.name().strip()),
                old != null && (url.isEmpty() || url.reveal().equals(old.shownUrl())) ? old.url() : checked(url),
                secret.isEmpty() ? otherwise : WebhookSignature.checked(secret),
                draft.levels().isEmpty()
                        ? DEFAULT_LEVELS
                        : draft.levels().stream().distinct().sorted().toList(),
                draft.paused());
        if (store.all().stream()
                .anyMatch(other ->
                        other.name().equals(webhook.name()) && !other.id().equals(id))) {
            throw Refusal.conflict(
                    "Another webhook is named " + Refusal.quote(webhook.name()) + ".", "Choose another name.");
        }
        store.save(webhook);
        return webhook;
    }

    private static Secret given(Secret typed) {
        String text = typed.reveal().strip();
        return text.equals(Secret.HIDDEN) ? Secret.NONE : new Secret(text);
    }

    /** Validates the URL without quoting it in an error, since it is a secret. */
    private static Secret checked(Secret url) {
        String fault;
        try {
            URI uri = new URI(url.reveal());
            String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
            if (url.isEmpty()) {
                fault = "is missing";
            } else if (url.reveal().length() > MAX_URL_LENGTH) {
                fault = "is longer than " + MAX_URL_LENGTH + " characters";
            } else if (!scheme.equals("http") && !scheme.equals("https")) {
                fault = "does not begin with https:// or http://";
            } else if (uri.getHost() == null || uri.getPort() == 0 || uri.getPort() > 65_535) {
                fault = "has no valid host name or port (a host name cannot hold an underscore)";
            } else {
                return url;
            }
        } catch (URISyntaxException unreadable) {
            fault = url.reveal().contains(Secret.HIDDEN)
                    ? "still holds " + Secret.HIDDEN
                    : "cannot be read at character " + (unreadable.getIndex() + 1);
        }
        throw Refusal.invalid(
                "'url' " + fault + ".",
                "Give a whole URL, such as https://example.com/hooks/millrace, with spaces and the like percent-encoded.");
    }

    /** @param generatedSecret empty unless Millrace made it; this is the one time that it may be shown */
    public record Saved(Webhook webhook, Secret generatedSecret) {}
}
