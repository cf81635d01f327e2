package io.millrace.engine.delivery;

import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyReason;
import io.millrace.redis.TargetSession;

/** The two ways in which one target's routes are copied, and the records of those copies. */
record Copies(CopyRecords records, CopyJobs jobs, MirrorPasses passes) {
    /**
     * Starts a new copy. A mirror is filled by a pass beside its changes. A route that appends needs an exact cut, and so
     * does one that follows from now.
     *
     * @param wasLevel whether the route was getting its changes until now
     */
    void start(RunningRoute route, CopyReason reason, boolean wasLevel, TargetSession session) {
        CopyPlan plan = records.plan(route, reason, session.account());
        if (route.routePart().appends() || !plan.hasRows()) {
            jobs.copy(route, plan, session);
        } else {
            passes.copy(route, plan, wasLevel, session);
        }
    }
}
