package io.millrace.service.webhook;

import io.millrace.model.status.Notifier.Level;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Reads and writes the table {@code webhook_deliveries}. */
@Component
final class WebhookDeliveryStore {

    private static final int KEPT = 50;
    /** For a delivery that has ended, {@code next_at_ms} is when it ended; for a pending one, it lies ahead. */
    private static final String NEWEST_FIRST = " ORDER BY next_at_ms DESC, notification_id DESC LIMIT " + KEPT;

    private final JdbcClient jdbc;

    WebhookDeliveryStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns the webhook's latest deliveries, newest first. */
    List<WebhookDelivery> latest(String webhookId) {
        return jdbc.sql("SELECT * FROM webhook_deliveries WHERE webhook_id = ?" + NEWEST_FIRST)
                .param(webhookId)
                .query(WebhookDeliveryStore::read)
                .list();
    }

    Optional<WebhookDelivery> pending(String webhookId) {
        return jdbc.sql("SELECT * FROM webhook_deliveries WHERE webhook_id = ? AND state = 'PENDING'"
                        + " ORDER BY notification_id LIMIT 1")
                .param(webhookId)
                .query(WebhookDeliveryStore::read)
                .optional();
    }

    void add(String webhookId, WebhookDelivery delivery) {
        jdbc.sql("DELETE FROM webhook_deliveries WHERE webhook_id = ? AND state <> 'PENDING' AND id NOT IN"
                        + " (SELECT id FROM webhook_deliveries WHERE webhook_id = ?" + NEWEST_FIRST + ")")
                .params(webhookId, webhookId)
                .update();
        jdbc.sql("""
                        INSERT INTO webhook_deliveries (id, webhook_id, notification_id, arose_at_ms, level, message, body,
                            state, attempts, next_at_ms, result)
                        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""")
                .params(
                        delivery.id(),
                        webhookId,
                        delivery.notificationId(),
                        delivery.createdAt().toEpochMilli())
                .params(
                        delivery.level().name(),
                        delivery.message(),
                        delivery.body(),
                        delivery.state().name())
                .params(delivery.attempts(), delivery.nextAt().toEpochMilli(), delivery.result())
                .update();
    }

    /** Stores the change, unless somebody else has made one since {@code before} was read. Returns whether it did. */
    boolean replace(WebhookDelivery before, WebhookDelivery after) {
        return jdbc.sql("UPDATE webhook_deliveries SET state = ?, attempts = ?, next_at_ms = ?, result = ?"
                                + " WHERE id = ? AND state = 'PENDING' AND attempts = ?")
                        .params(
                                after.state().name(),
                                after.attempts(),
                                after.nextAt().toEpochMilli(),
                                after.result())
                        .params(before.id(), before.attempts())
                        .update()
                > 0;
    }

    /** Makes the pending delivery due now. An attempt that is under way has no result yet, and keeps its claim. */
    void retryNow(String webhookId) {
        jdbc.sql(
                        "UPDATE webhook_deliveries SET next_at_ms = ? WHERE webhook_id = ? AND state = 'PENDING' AND result <> ''")
                .params(System.currentTimeMillis(), webhookId)
                .update();
    }

    /** Marks the pending delivery as failed. An attempt that is under way may still arrive. */
    void giveUp(String webhookId, String why) {
        jdbc.sql("UPDATE webhook_deliveries SET state = 'FAILED', next_at_ms = ?, result = ?"
                        + " WHERE webhook_id = ? AND state = 'PENDING'")
                .params(System.currentTimeMillis(), why, webhookId)
                .update();
    }

    private static WebhookDelivery read(ResultSet row, int number) throws SQLException {
        return new WebhookDelivery(
                row.getString("id"),
                row.getLong("notification_id"),
                Instant.ofEpochMilli(row.getLong("arose_at_ms")),
                Level.valueOf(row.getString("level")),
                row.getString("message"),
                row.getString("body"),
                WebhookDelivery.State.valueOf(row.getString("state")),
                row.getInt("attempts"),
                Instant.ofEpochMilli(row.getLong("next_at_ms")),
                row.getString("result"));
    }
}
