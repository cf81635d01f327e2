package io.millrace.service;

import io.millrace.model.problem.RowData;
import io.millrace.model.status.Notifier;
import io.millrace.store.PipelineStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionOperations;

/** Logs and stores notifications, and searches them. The store keeps the newest {@value #KEPT}. */
@Service
public final class NotificationService implements Notifier {
    public static final int KEPT = 10_000;

    private static final int MAX_MESSAGE_LENGTH = 4000;
    private static final Logger log = LoggerFactory.getLogger(NotificationService.class);

    private final JdbcClient jdbc;
    private final TransactionOperations transactions;
    private final PipelineStore pipelines;

    public NotificationService(JdbcClient jdbc, TransactionOperations transactions, PipelineStore pipelines) {
        this.pipelines = pipelines;
        this.jdbc = jdbc;
        this.transactions = transactions;
    }

    @Override
    public void send(Level level, Subject subject, String message) {
        LoggingEventBuilder line = log.atLevel(logLevel(level));
        for (Map.Entry<String, String> field : logFields(subject).entrySet()) {
            line = line.addKeyValue(field.getKey(), field.getValue());
        }
        // A table's name may hold a line break, which must not start a log line of its own.
        line.log("{}{}", label(subject), RowData.show(message).replaceAll("\\R", " "));
        try {
            store(level, subject, message);
        } catch (DataAccessException failure) {
            log.error("That notification could not be stored: {}", failure.getMessage());
        }
    }

    /** Returns the matching notifications, newest first. */
    public List<Notification> search(Filter filter, int limit, int offset) {
        List<Object> values = new ArrayList<>();
        return jdbc.sql("SELECT * FROM notifications" + where(filter, values) + " ORDER BY id DESC LIMIT ? OFFSET ?")
                .params(values)
                .params(limit, offset)
                .query(NotificationService::read)
                .list();
    }

    public Count count(Filter filter) {
        List<Object> values = new ArrayList<>();
        return jdbc.sql("SELECT COUNT(*), COUNT(CASE WHEN NOT has_been_read THEN 1 END) FROM notifications"
                        + where(filter, values))
                .params(values)
                .query((row, index) -> new Count(row.getLong(1), row.getLong(2)))
                .single();
    }

    public Optional<Notification> find(long id) {
        return jdbc.sql("SELECT * FROM notifications WHERE id = ?")
                .param(id)
                .query(NotificationService::read)
                .optional();
    }

    /** Marks those notifications as read, and ignores ids that are no longer kept. */
    public void markRead(Collection<Long> ids) {
        transactions.executeWithoutResult(
                transaction -> ids.forEach(id -> jdbc.sql("UPDATE notifications SET has_been_read = TRUE WHERE id = ?")
                        .param(id)
                        .update()));
    }

    public void markAllRead() {
        jdbc.sql("UPDATE notifications SET has_been_read = TRUE WHERE NOT has_been_read")
                .update();
    }

    /**
     * Inserts the notification under the next id, and retries if another sender took that id. Ids thus become visible
     * in order, which a sequence does not promise, and no lock outlasts a statement.
     */
    private void store(Level level, Subject subject, String message) {
        Optional<Long> stored = Optional.empty();
        while (stored.isEmpty()) {
            stored = jdbc.sql("""
                    INSERT INTO notifications SELECT COALESCE(MAX(id), 0) + 1, ?, ?, ?, ?, ?, ?, FALSE
                    FROM notifications WHERE TRUE ON CONFLICT DO NOTHING RETURNING id""")
                    .params(System.currentTimeMillis(), level.name())
                    .params(subject.pipelineId(), subject.agentId(), subject.entityId())
                    .param(message.substring(0, Math.min(message.length(), MAX_MESSAGE_LENGTH)))
                    .query(Long.class)
                    .optional();
        }
        long id = stored.get();
        jdbc.sql("DELETE FROM notifications WHERE id <= ?").param(id - KEPT).update();
    }

    private static String where(Filter filter, List<Object> values) {
        StringBuilder sql = new StringBuilder(" WHERE sent_at_ms BETWEEN ? AND ?");
        values.add(filter.from() == null ? 0 : filter.from().toEpochMilli());
        values.add(filter.to() == null ? Long.MAX_VALUE : filter.to().toEpochMilli());
        sql.append(" AND LOWER(REPLACE(REPLACE(message, ?, ''), ?, '')) LIKE LOWER(?) ESCAPE '!'");
        values.addAll(List.of(RowData.OPEN, RowData.CLOSE));
        values.add("%" + filter.text().replaceAll("[!%_]", "!$0") + "%");
        if (!filter.readsRows() && !filter.text().isEmpty()) {
            // Otherwise searches would reveal, letter by letter, row data that the reader may not see.
            sql.append(" AND message NOT LIKE ?");
            values.add("%" + RowData.OPEN + "%");
        }
        if (!filter.groupId().isEmpty()) {
            sql.append(
                    " AND entity_id <> '' AND ? = COALESCE((SELECT group_id FROM group_members m WHERE"
                            + " m.pipeline_id = notifications.pipeline_id AND m.entity_id = notifications.entity_id), '_default')");
            values.add(filter.groupId());
        }
        sql.append(" AND ? IN ('', pipeline_id) AND ? IN ('', agent_id) AND ? IN ('', entity_id)");
        Subject subject = filter.subject();
        values.addAll(List.of(subject.pipelineId(), subject.agentId(), subject.entityId()));
        if (!filter.levels().isEmpty()) {
            sql.append(" AND level IN (")
                    .append(String.join(
                            ", ", Collections.nCopies(filter.levels().size(), "?")))
                    .append(')');
            filter.levels().forEach(level -> values.add(level.name()));
        }
        return sql.toString();
    }

    private static Notification read(ResultSet row, int index) throws SQLException {
        return new Notification(
                row.getLong("id"),
                Instant.ofEpochMilli(row.getLong("sent_at_ms")),
                Level.valueOf(row.getString("level")),
                new Subject(row.getString("pipeline_id"), row.getString("agent_id"), row.getString("entity_id")),
                row.getString("message"),
                row.getBoolean("has_been_read"));
    }

    /** Returns what a structured log line says about its subject, under the names of the metrics' labels. */
    private Map<String, String> logFields(Subject subject) {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("pipeline_id", subject.pipelineId());
        fields.put("agent_id", subject.agentId());
        fields.put("entity_id", subject.entityId());
        try {
            pipelines.find(subject.pipelineId()).ifPresent(pipeline -> {
                fields.put("pipeline", pipeline.name());
                pipeline.entities().stream()
                        .filter(entity -> entity.id().equals(subject.entityId()))
                        .forEach(entity -> fields.put("entity", entity.name()));
            });
        } catch (DataAccessException | TransactionException storeUnreachable) {
            // The line is logged with the ids alone, since it may be the one that reports the store's failure.
        }
        fields.values().removeIf(String::isEmpty);
        return fields;
    }

    private static String label(Subject subject) {
        return (subject.pipelineId().isEmpty() ? "" : "[pipeline " + subject.pipelineId() + "] ")
                + (subject.agentId().isEmpty() ? "" : "[agent " + subject.agentId() + "] ")
                + (subject.entityId().isEmpty() ? "" : "[entity " + subject.entityId() + "] ");
    }

    private static org.slf4j.event.Level logLevel(Level level) {
        return switch (level) {
            case INFO -> org.slf4j.event.Level.INFO;
            case WARNING -> org.slf4j.event.Level.WARN;
            case ERROR -> org.slf4j.event.Level.ERROR;
        };
    }

    public record Notification(long id, Instant sentAt, Level level, Subject subject, String message, boolean read) {}

    /**
     * The criteria of a search. One that is empty or null matches everything, and both instants are inclusive.
     *
     * @param readsRows whether the text may be looked for in messages that quote a row
     */
    public record Filter(
            Subject subject,
            Set<Level> levels,
            String text,
            @Nullable Instant from,
            @Nullable Instant to,
            boolean readsRows,
            String groupId) {

        public Filter(Subject subject, Set<Level> levels, String text, @Nullable Instant from, @Nullable Instant to) {
            this(subject, levels, text, from, to, false, "");
        }
    }

    public record Count(long total, long unread) {}
}
