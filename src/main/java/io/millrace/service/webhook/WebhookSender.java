package io.millrace.service.webhook;

import io.millrace.engine.worker.KeyedJobs;
import io.millrace.service.NotificationService;
import io.millrace.service.orchestration.StorePoller;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionOperations;

/**
 * Delivers each webhook's notifications one at a time and in order, on a thread for that webhook alone. Every replica
 * tries to. Two compare-and-sets keep them apart: one turns a notification into a delivery, and one claims each
 * attempt.
 */
@Component
final class WebhookSender extends StorePoller {

    private static final Logger log = LoggerFactory.getLogger(WebhookSender.class);
    /** After this long, an attempt that has no result is taken to have died with its replica. */
    private static final Duration CLAIM = WebhookClient.TIMEOUT.multipliedBy(2);

    private final WebhookStore webhooks;
    private final WebhookDeliveryStore deliveries;
    private final NotificationService notifications;
    private final WebhookPayloads payloads;
    private final WebhookClient client;
    private final TransactionOperations transactions;
    private final KeyedJobs jobs = new KeyedJobs("webhook");

    WebhookSender(
            WebhookStore webhooks,
            WebhookDeliveryStore deliveries,
            NotificationService notifications,
            WebhookPayloads payloads,
            WebhookClient client,
            TransactionOperations transactions) {
        super("webhooks", Duration.ofSeconds(1));
        this.webhooks = webhooks;
        this.deliveries = deliveries;
        this.notifications = notifications;
        this.payloads = payloads;
        this.client = client;
        this.transactions = transactions;
    }

    @Override
    protected void tick() {
        for (String id : webhooks.idsWithWork(Instant.now())) {
            jobs.run(id, () -> attempt(() -> drain(id)));
        }
    }

    /** Waits briefly for attempts under way, because the receiver would see an abandoned one again. */
    @Override
    public void stop() {
        super.stop();
        jobs.close();
        jobs.awaitEnd(Duration.ofSeconds(2));
    }

    private void drain(String id) {
        boolean more = true;
        while (more && isRunning()) {
            more = webhooks.find(id)
                    .filter(webhook -> !webhook.paused())
                    .map(this::step)
                    .orElse(false);
        }
    }

    /** Returns whether there may be more to do at once. */
    private boolean step(Webhook webhook) {
        // The cursor is read first, so that a delivery which another replica adds afterwards makes the advance fail.
        Optional<WebhookStore.Cursor> cursor = webhooks.cursor(webhook);
        return deliveries
                .pending(webhook.id())
                .map(pending -> deliver(webhook, pending))
                .orElseGet(() -> cursor.isPresent() && takeNext(webhook.id(), cursor.get()));
    }

    private boolean takeNext(String id, WebhookStore.Cursor cursor) {
        if (cursor.nextId() == 0) {
            if (cursor.newestId() > cursor.reachedId()) {
                webhooks.advance(id, cursor.reachedId(), cursor.newestId());
            }
            return false;
        }
        Optional<WebhookDelivery> next = notifications.find(cursor.nextId()).map(payloads::of);
        transactions.executeWithoutResult(transaction -> {
            if (webhooks.advance(id, cursor.reachedId(), cursor.nextId())) {
                next.ifPresent(delivery -> deliveries.add(id, delivery));
            }
        });
        return true;
    }

    private boolean deliver(Webhook webhook, WebhookDelivery pending) {
        WebhookDelivery claimed = pending.attempted(Instant.now().plus(CLAIM));
        if (pending.nextAt().isAfter(Instant.now()) || !deliveries.replace(pending, claimed)) {
            return false;
        }
        WebhookDelivery tried = claimed.after(client.post(webhook, claimed), Instant.now());
        deliveries.replace(claimed, tried);
        // The failure is only logged, because a notification about it would go to the same failing webhook.
        if (tried.state() == WebhookDelivery.State.FAILED) {
            log.warn(
                    "The webhook '{}' did not get notification {}. {}",
                    webhook.name(),
                    tried.notificationId(),
                    tried.result());
        } else if (tried.state() == WebhookDelivery.State.PENDING && tried.attempts() == 1) {
            log.warn("The webhook '{}' will be tried again. {}", webhook.name(), tried.result());
        }
        return tried.state() != WebhookDelivery.State.PENDING;
    }
}
