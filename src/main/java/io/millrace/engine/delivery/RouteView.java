package io.millrace.engine.delivery;

import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.Ledger;
import io.millrace.engine.route.NextStep;
import io.millrace.engine.route.RouteStatus;
import io.millrace.engine.route.RouteStatus.State;
import io.millrace.engine.worker.Alarm;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Trouble;
import io.millrace.redis.Progress;
import io.millrace.redis.Session;
import org.jspecify.annotations.Nullable;

/** What the delivery worker knows of one route's status; the source's troubles are still to be added. */
public record RouteView(
        State state,
        @Nullable Trouble error,
        @Nullable Trouble warning,
        Session.@Nullable Account account,
        long levelAtMillis,
        @Nullable Long copiedAtMillis,
        RouteStatus.CopyProgress copy,
        RouteStatus.Totals totals) {

    static RouteView of(
            @Nullable RouteRun route,
            Assignment wanted,
            Ledger ledger,
            Session.@Nullable Account account,
            Alarm targetAlarm,
            Alarm targetWarning) {
        RouteRun.Shown shown = route == null ? null : route.shown();
        boolean current = shown != null && shown.assignment().equals(wanted);
        CopyRecord record = ledger.record(wanted.key());
        Long copiedAt = record == null ? null : record.copiedAsOf();
        State state = shown != null && current ? shown.state() : expected(wanted, record);
        Trouble error = state == State.HOLD ? null : targetAlarm.trouble();
        if (state == State.HOLD && !current && shown != null && targetAlarm.trouble() == null) {
            // Held means that nothing more is written, which is true only once the worker has seen the command.
            state = shown.state();
        }
        if (route == null) {
            Tally none = new Tally();
            return new RouteView(
                    state, error, null, account, none.levelAtMillis(), copiedAt, none.copyProgress(), none.totals(0));
        }
        RouteRun.Job job = route.job();
        Trouble delay = job == null ? null : job.feed().delay();
        return new RouteView(
                state,
                error == null && current ? route.trouble() : error,
                delay == null ? targetWarning.trouble() : delay,
                account,
                route.tally().levelAtMillis(),
                copiedAt,
                route.tally().copyProgress(),
                route.tally().totals(route.timesFailed() + targetAlarm.timesRaised()));
    }

    /** What the worker will make of a command that it has not seen yet, so that no status speaks of the one before. */
    private static State expected(Assignment wanted, @Nullable CopyRecord record) {
        Progress assumed = record == null ? null : new Progress.Parked(record.copyId(), Position.START);
        NextStep step = NextStep.of(wanted, record, assumed, null, false);
        if (step instanceof NextStep.Hold) {
            return State.HOLD;
        }
        return step instanceof NextStep.Deliver ? State.ACTIVE : State.SNAPSHOT;
    }
}
