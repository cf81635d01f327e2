package io.millrace.security;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.store.PipelineStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.util.StringUtils;

/**
 * The audit trail, which records who changed or ran what. {@link AuditInterceptor} adds the entries for requests to the
 * REST API and the UI.
 */
@Service
public final class Audit {
    private static final int LONGEST_TEXT = 1000;
    private static final int ENTRIES_BETWEEN_TRIMS = 100;

    private final JdbcClient jdbc;
    private final PipelineStore pipelines;
    private final AtomicLong added = new AtomicLong();

    Audit(JdbcClient jdbc, PipelineStore pipelines) {
        this.jdbc = jdbc;
        this.pipelines = pipelines;
    }

    /**
     * Adds an entry. No argument may hold a secret or row data.
     *
     * @param action a few words, such as "Start"
     * @param pipelineId empty if it concerns none
     * @param subject what it was done to, such as the entities' names
     */
    public void record(Actor actor, String action, String pipelineId, String subject, Outcome outcome) {
        Kind kind = actor.channel() == Actor.Channel.SYSTEM ? Kind.AUTOMATIC : Kind.CHANGE;
        add(outcome == Outcome.REFUSED ? Kind.ACCESS : kind, actor, action, pipelineId, subject, outcome);
    }

    /** Finds entries, newest first. An empty criterion matches all, and the text matches in any letter case. */
    public List<Entry> search(String pipelineId, String text, int limit, int offset) {
        return jdbc.sql("""
                SELECT * FROM audit_trail WHERE ? IN ('', pipeline_id)
                AND LOWER(actor || ' ' || action || ' ' || pipeline_name || ' ' || subject || ' ' || outcome || ' '
                    || channel || ' ' || address) LIKE LOWER(?) ESCAPE '!'
                ORDER BY at_micros DESC LIMIT ? OFFSET ?""")
                .params(pipelineId, "%" + text.strip().replaceAll("[!%_]", "!$0") + "%", limit, offset)
                .query(Audit::read)
                .list();
    }

    void recordAccess(String username, Actor.Channel channel, String action, Outcome outcome) {
        add(Kind.ACCESS, Actor.named(username, channel), action, "", "", outcome);
    }

    /** Returns the entry's id. */
    String add(Kind kind, Actor actor, String action, String pipelineId, String subject, Outcome outcome) {
        String id = UUID.randomUUID().toString();
        jdbc.sql("INSERT INTO audit_trail VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                .params(id, ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()))
                .params(line(actor.name()), actor.channel().name(), line(actor.address()), line(action))
                .params(line(pipelineId), nameOf(pipelineId), line(subject), outcome.name(), kind.name())
                .update();
        if (added.getAndIncrement() % ENTRIES_BETWEEN_TRIMS == 0) {
            trim();
        }
        return id;
    }

    void finish(String id, String subject, Outcome outcome) {
        jdbc.sql("UPDATE audit_trail SET subject = ?, outcome = ? WHERE id = ?")
                .params(line(subject), outcome.name(), id)
                .update();
    }

    void setPipeline(String id, String pipelineId) {
        jdbc.sql("UPDATE audit_trail SET pipeline_id = ?, pipeline_name = ? WHERE id = ?")
                .params(pipelineId, nameOf(pipelineId), id)
                .update();
    }

    private void trim() {
        for (Kind kind : Kind.values()) {
            jdbc.sql("""
                    DELETE FROM audit_trail WHERE kind = ? AND at_micros <=
                    (SELECT at_micros FROM audit_trail WHERE kind = ? ORDER BY at_micros DESC LIMIT 1 OFFSET ?)""").params(kind.name(), kind.name(), kind.kept).update();
        }
    }

    private String nameOf(String pipelineId) {
        return pipelineId.isEmpty()
                ? ""
                : pipelines.find(pipelineId).map(Pipeline::name).orElse("");
    }

    private static String line(String text) {
        return StringUtils.truncate(text, LONGEST_TEXT).replaceAll("\\p{Cntrl}", " ");
    }

    private static Entry read(ResultSet row, int index) throws SQLException {
        return new Entry(
                Instant.EPOCH.plus(row.getLong("at_micros"), ChronoUnit.MICROS).truncatedTo(ChronoUnit.MILLIS),
                row.getString("actor"),
                Actor.Channel.valueOf(row.getString("channel")),
                row.getString("address"),
                row.getString("action"),
                row.getString("pipeline_id"),
                row.getString("pipeline_name"),
                row.getString("subject"),
                Outcome.valueOf(row.getString("outcome")));
    }

    public enum Outcome {
        /** The action is still under way, or the service ended during it. */
        STARTED,
        DONE,
        FAILED,
        /** The actor lacked the permission. */
        REFUSED
    }

    /**
     * Each kind keeps its own number of entries, so that no flood of logins, refusals or scheduled runs can push out
     * the record of a change.
     */
    enum Kind {
        CHANGE(100_000),
        ACCESS(20_000),
        AUTOMATIC(20_000);

        private final int kept;

        Kind(int kept) {
            this.kept = kept;
        }
    }

    /** @param pipelineName as it was then */
    public record Entry(
            Instant timestamp,
            String actor,
            Actor.Channel channel,
            String address,
            String action,
            String pipelineId,
            String pipelineName,
            String subject,
            Outcome outcome) {}
}
