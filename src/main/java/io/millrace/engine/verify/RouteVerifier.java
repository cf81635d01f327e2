package io.millrace.engine.verify;

import io.millrace.engine.copy.KeyFile;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.model.change.Row;
import io.millrace.model.status.VerificationReport;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Inspector;
import io.millrace.redis.Inspector.Difference;
import io.millrace.redis.Inspector.Kind;
import io.millrace.redis.SparedKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table, as it was at a snapshot's cut, with what one target holds, and repairs the differences if asked
 * to.
 */
final class RouteVerifier {
    private static final int BATCH_BYTES = 1 << 20;

    private final Verification verification;
    private final RouteHandle route;
    private final Inspector inspector;
    private final Encoder encoder;
    private final ChangedRows changed;
    private final KeyFile expected;
    private final boolean reachedCut;
    private long differences;
    private long wrongTypes;
    private long behind;
    private long absent;
    private long undeleted;
    private SparedKeys spared = SparedKeys.NONE;

    /** @param reachedCut whether Redis has received every change up to the cut */
    RouteVerifier(
            Verification verification,
            RouteHandle route,
            Inspector inspector,
            ChangedRows changed,
            KeyFile expected,
            boolean reachedCut) {
        this.reachedCut = reachedCut;
        this.verification = verification;
        this.route = route;
        this.inspector = inspector;
        this.changed = changed;
        this.expected = expected;
        encoder = inspector.encoder();
    }

    void compareRows(Supplier<@Nullable Row> rows) {
        List<Row> batch = new ArrayList<>();
        long bytes = 0;
        for (Row row = rows.get(); row != null; row = rows.get()) {
            encoder.places(row, expected::add);
            batch.add(row);
            bytes += row.byteSize();
            if (batch.size() >= verification.batchRows() || bytes >= BATCH_BYTES) {
                compare(batch);
                batch.clear();
                bytes = 0;
            }
        }
        compare(batch);
    }

    private void compare(List<Row> rows) {
        verification.pace(rows.size());
        List<Difference> found = inspector.compare(rows);
        List<Difference> suspects = found.stream()
                .filter(difference -> difference.kind() != Kind.ABSENT)
                .toList();
        absent += found.size() - suspects.size();
        Predicate<Difference> isSettled =
                difference -> !changed.has(encoder.key(difference.row())) && !changed.has(difference.place());
        List<Difference> real = confirm(changed.withoutEmbedChanges(suspects), isSettled);
        count(rows.size(), suspects.size() - real.size());
        for (Difference difference : real) {
            verification.differs(encoder.describe(difference.place()), difference.kind() == Kind.MISSING);
            wrongTypes += difference.kind() == Kind.WRONG_TYPE ? 1 : 0;
        }
        repair(
                real.stream().filter(difference -> difference.repair() != null).toList(),
                wrong -> changed.withoutEmbedChanges(wrong).stream()
                        .filter(isSettled)
                        .toList(),
                (difference, out) -> Objects.requireNonNull(difference.repair()).accept(out));
    }

    /**
     * A difference that a change in the journal explains counts as in flight only if Redis had reached the cut.
     * Otherwise it counts as behind.
     */
    private void count(int rows, int explainedByChanges) {
        verification.checked(rows, reachedCut ? explainedByChanges : 0);
        behind += reachedCut ? 0 : explainedByChanges;
    }

    void findExtras() {
        spared = inspector.findExtras(expected::contains, suspects -> {
            verification.pace(suspects.size());
            if (!route.routePart().deletes()) {
                undeleted += suspects.size();
                suspects.forEach(expected::add);
                return;
            }
            Predicate<byte[]> isSettled = place -> changed.isComplete() && !changed.has(place);
            List<byte[]> real = confirm(suspects, isSettled);
            count(0, suspects.size() - real.size());
            for (byte[] place : real) {
                verification.extra(encoder.describe(place));
                expected.add(place);
            }
            if (!route.routePart().appends()) {
                repair(real, wrong -> wrong.stream().filter(isSettled).toList(), encoder::remove);
            }
        });
    }

    void finish() {
        if (verification.repairs() && route.routePart().appends() && differences > 0) {
            // A stream is repaired by a new copy, because an entry without a change behind it would break the promise
            // that each change appears once.
            route.copyAgain("Verify found that the stream's fold differs from the table.");
            verification.repaired(differences);
        }
    }

    /** Adds to the report what could not be judged, or may not be repaired. */
    void reportExceptions(String subject) {
        verification.notJudged(new VerificationReport.Unjudged(behind, absent, undeleted + spared.count(), 0));
        note(
                behind,
                "%s is held, failing or catching up. Rows that differ and have changes still to get were not judged (%,d)."
                        + " Verify again once it is active.",
                subject);
        note(
                absent,
                "%s lacks keys that may have expired or been evicted (%,d). With allowMissing off they count as missing,"
                        + " and a repair writes them.",
                subject);
        note(undeleted, "%s has keys without a row (%,d). They stay, since allowedOperations lacks DELETE.", subject);
        note(
                wrongTypes,
                "%s has keys of another type in the place of rows (%,d). A repair leaves those alone: delete them first.",
                subject);
        if (spared.count() > 0) {
            verification.note(subject + ": " + spared.explanation());
        }
    }

    private void note(long count, String template, String subject) {
        if (count > 0) {
            verification.note(String.format(Locale.ROOT, template, subject, count));
        }
    }

    /**
     * Returns the suspects that are real differences. The journal is read after Redis was, so that every change which
     * Redis may have had by then is known.
     */
    private <T> List<T> confirm(List<T> suspects, Predicate<T> isSettled) {
        if (suspects.isEmpty()) {
            return suspects;
        }
        changed.catchUp();
        if (!route.isUndisturbed()) {
            throw changed.cannotCompare("It was copied again, or Redis went back in time, meanwhile.");
        }
        List<T> real = suspects.stream().filter(isSettled).toList();
        differences += real.size();
        return real;
    }

    /**
     * Repairs the differences. The journal is read once more between two batches of delivery, so that the repair cannot
     * overwrite a newer change.
     */
    private <T> void repair(
            List<T> wrong, UnaryOperator<List<T>> stillSettled, BiConsumer<T, CommandBuffer> encodeRepair) {
        if (!verification.repairs() || wrong.isEmpty()) {
            return;
        }
        List<T> repaired = new ArrayList<>();
        route.writeBetweenBatches(out -> {
            changed.catchUp();
            repaired.addAll(stillSettled.apply(wrong));
            repaired.forEach(each -> encodeRepair.accept(each, out));
        });
        verification.repaired(repaired.size());
    }
}
