package io.millrace.engine.coverage;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.OngoingProblem;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * What the journal can be trusted to carry from now on. A plan takes three steps: the scheduler wants it, the table watch
 * has the source publish it, and the capture worker reads by it. A copy that took its cut before the third would miss
 * changes, or columns of them.
 */
public final class Coverage {
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile CapturePlan wanted = CapturePlan.of(List.of());
    private volatile @Nullable Published published;
    private volatile @Nullable CapturePlan reading;
    private volatile CaughtUpMark caughtUpMark = new CaughtUpMark(Position.START, 0);
    private volatile boolean anotherServiceReads;

    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    public void want(CapturePlan plan) {
        if (!plan.equals(wanted)) {
            wanted = plan;
            listeners.forEach(Runnable::run);
        }
    }

    /** For all of those tables together. */
    public TableState of(List<TableName> tables) {
        return tables.stream().map(this::of).min(Comparator.naturalOrder()).orElseThrow();
    }

    private TableState of(TableName table) {
        CapturePlan plan = wanted;
        Published known = published;
        if (known == null || !known.plan().equals(plan) || !plan.tables().contains(table)) {
            return TableState.NOT_YET;
        }
        if (known.refused().containsKey(table)) {
            return TableState.REFUSED;
        }
        return plan.equals(reading) ? TableState.CARRIED : TableState.NOT_YET;
    }

    /** Why the source does not publish that table. */
    public @Nullable OngoingProblem refusal(TableName table) {
        Published known = published;
        return known == null ? null : known.refused().get(table);
    }

    public CaughtUpMark caughtUpMark() {
        return caughtUpMark;
    }

    public CapturePlan wanted() {
        return wanted;
    }

    public @Nullable Published published() {
        return published;
    }

    /** Whether the source has said that another service runs this pipeline. */
    public boolean anotherServiceReads() {
        return anotherServiceReads;
    }

    public void yieldToAnotherService() {
        anotherServiceReads = true;
    }

    public void publish(Published now) {
        anotherServiceReads = false;
        if (!now.equals(published)) {
            published = now;
            listeners.forEach(Runnable::run);
        }
    }

    public void setReading(@Nullable CapturePlan plan) {
        reading = plan;
        listeners.forEach(Runnable::run);
    }

    public void setCaughtUpMark(CaughtUpMark now) {
        caughtUpMark = now;
    }

    /** From worst to best. */
    public enum TableState {
        NOT_YET,
        REFUSED,
        CARRIED
    }

    /** At that time the source had no change beyond that position, which the journal has reached. */
    public record CaughtUpMark(Position position, long atMillis) {}

    public record Published(CapturePlan plan, Map<TableName, OngoingProblem> refused) {
        public boolean hasTables() {
            return refused.size() < plan.tables().size();
        }
    }
}
