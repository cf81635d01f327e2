package io.millrace.service.webhook;

import io.millrace.model.status.Notifier.Level;
import io.millrace.store.Vault;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Reads and writes the table {@code webhooks}. Each webhook has a cursor into the notifications, whose ids become
 * visible in order.
 */
@Component
final class WebhookStore {

    private static final String NEWEST = "(SELECT COALESCE(MAX(id), 0) FROM notifications)";

    private final JdbcClient jdbc;
    private final Vault vault;

    WebhookStore(JdbcClient jdbc, Vault vault) {
        this.jdbc = jdbc;
        this.vault = vault;
    }

    List<Webhook> all() {
        return jdbc.sql("SELECT * FROM webhooks ORDER BY name, id")
                .query(this::read)
                .list();
    }

    Optional<Webhook> find(String id) {
        return jdbc.sql("SELECT * FROM webhooks WHERE id = ?")
                .param(id)
                .query(this::read)
                .optional();
    }

    /** Adds or replaces a webhook. One that is new or was paused begins with the next notification. */
    void save(Webhook webhook) {
        jdbc.sql(
                        "INSERT INTO webhooks (id, name, sealed_url, sealed_secret, levels, paused, reached_id)"
                                + " VALUES (?, ?, ?, ?, ?, ?, " + NEWEST + ")"
                                + " ON CONFLICT (id) DO UPDATE SET name = excluded.name, sealed_url = excluded.sealed_url,"
                                + " sealed_secret = excluded.sealed_secret, levels = excluded.levels, paused = excluded.paused,"
                                + " reached_id = CASE WHEN webhooks.paused THEN excluded.reached_id ELSE webhooks.reached_id END")
                .params(webhook.id(), webhook.name(), vault.seal(webhook.url()), vault.seal(webhook.secret()))
                .params(webhook.levels().stream().map(Level::name).collect(Collectors.joining(",")), webhook.paused())
                .update();
    }

    void delete(String id) {
        jdbc.sql("DELETE FROM webhooks WHERE id = ?").param(id).update();
    }

    /** Returns the webhooks whose pending delivery is due or, if they have none, that have unread notifications. */
    List<String> idsWithWork(Instant now) {
        return jdbc.sql("SELECT w.id FROM webhooks w"
                        + " LEFT JOIN webhook_deliveries d ON d.webhook_id = w.id AND d.state = 'PENDING'"
                        + " WHERE NOT w.paused AND (d.next_at_ms <= ? OR (d.id IS NULL AND w.reached_id < " + NEWEST
                        + "))")
                .param(now.toEpochMilli())
                .query((row, number) -> row.getString(1))
                .list();
    }

    /** Returns the webhook's cursor, or nothing if the webhook has been deleted. */
    Optional<Cursor> cursor(Webhook webhook) {
        return jdbc.sql("SELECT reached_id, " + NEWEST + ", (SELECT COALESCE(MIN(n.id), 0) FROM notifications n"
                        + " WHERE n.id > reached_id AND n.level IN (:levels)) FROM webhooks WHERE id = :id")
                .param("levels", levelNames(webhook))
                .param("id", webhook.id())
                .query((row, number) -> new Cursor(row.getLong(1), row.getLong(2), row.getLong(3)))
                .optional();
    }

    /** Returns how many notifications have yet to become deliveries to the webhook. */
    long queued(Webhook webhook) {
        return jdbc.sql("SELECT COUNT(*) FROM webhooks w JOIN notifications n ON n.id > w.reached_id"
                        + " WHERE w.id = :id AND NOT w.paused AND n.level IN (:levels)")
                .param("levels", levelNames(webhook))
                .param("id", webhook.id())
                .query(Long.class)
                .single();
    }

    /** Moves the cursor by a compare-and-set, which returns true to only one of the replicas that try. */
    boolean advance(String id, long from, long to) {
        return jdbc.sql("UPDATE webhooks SET reached_id = ? WHERE id = ? AND reached_id = ?")
                        .params(to, id, from)
                        .update()
                > 0;
    }

    private static List<String> levelNames(Webhook webhook) {
        return webhook.levels().stream().map(Level::name).toList();
    }

    private Webhook read(ResultSet row, int number) throws SQLException {
        return new Webhook(
                row.getString("id"),
                row.getString("name"),
                vault.unseal(row.getString("sealed_url")),
                vault.unseal(row.getString("sealed_secret")),
                Arrays.stream(row.getString("levels").split(",", -1))
                        .map(Level::valueOf)
                        .toList(),
                row.getBoolean("paused"));
    }

    /** @param nextId of the first later notification that the webhook wants; 0 if there is none up to the newest */
    record Cursor(long reachedId, long newestId, long nextId) {}
}
