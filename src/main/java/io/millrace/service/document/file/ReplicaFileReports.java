package io.millrace.service.document.file;

import io.millrace.store.Leases;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionOperations;

/** Exchanges with the other replicas, through the store, which versions of the files each of them reads. */
@Component
final class ReplicaFileReports {
    /**
     * A report lasts longer than a restart, so that a pipeline whose file only one replica has is not taken for gone.
     */
    private static final Duration LIFE = Duration.ofSeconds(45);

    private static final Duration RENEWAL = Duration.ofSeconds(10);

    private final JdbcClient jdbc;
    private final TransactionOperations transactions;
    private final boolean shared;
    private final String replica = UUID.randomUUID().toString();
    private Map<String, String> reported = Map.of();
    private long reportedAtMillis;

    ReplicaFileReports(JdbcClient jdbc, TransactionOperations transactions, Leases leases) {
        this.jdbc = jdbc;
        this.transactions = transactions;
        shared = leases.areShared();
    }

    /**
     * @param own for each pipeline's id a fingerprint, or an empty text
     * @return the same of the other replicas
     */
    synchronized Map<String, Set<String>> exchange(Map<String, String> own) {
        Map<String, Set<String>> others = new HashMap<>();
        if (shared) {
            long now = System.currentTimeMillis();
            if (!own.equals(reported) || now - reportedAtMillis > RENEWAL.toMillis()) {
                tell(own, now);
            }
            jdbc.sql(
                            "SELECT pipeline_id, fingerprint FROM pipeline_file_sightings WHERE replica <> ? AND seen_at_ms > ?")
                    .params(replica, now - LIFE.toMillis())
                    .query(row -> {
                        others.computeIfAbsent(row.getString(1), id -> new HashSet<>())
                                .add(row.getString(2));
                    });
        }
        return others;
    }

    /** Blanks this replica's fingerprints when it stops, so that its versions no longer hold back newer ones. */
    synchronized void withdraw() {
        if (!reported.isEmpty()) {
            tell(reported.keySet().stream().collect(Collectors.toMap(id -> id, id -> "")), System.currentTimeMillis());
        }
    }

    private void tell(Map<String, String> own, long now) {
        jdbc.sql("DELETE FROM pipeline_file_sightings WHERE seen_at_ms < ?")
                .param(now - LIFE.toMillis())
                .update();
        transactions.executeWithoutResult(transaction -> {
            jdbc.sql("DELETE FROM pipeline_file_sightings WHERE replica = ?")
                    .param(replica)
                    .update();
            own.forEach((pipelineId, fingerprint) -> jdbc.sql(
                            "INSERT INTO pipeline_file_sightings (replica, pipeline_id, fingerprint, seen_at_ms) VALUES (?, ?, ?, ?)")
                    .params(replica, pipelineId, fingerprint, now)
                    .update());
        });
        reported = Map.copyOf(own);
        reportedAtMillis = now;
    }
}
