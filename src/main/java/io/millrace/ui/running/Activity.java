package io.millrace.ui.running;

import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.RouteStatus;
import java.util.Collection;
import java.util.List;

/**
 * One sample for the plots: what some routes have delivered so far, and the lag of the slowest.
 *
 * @param following false if all routes are held or being copied. The lag of such routes is left out, since it would
 *     hide that of the others.
 */
public record Activity(long atMillis, long changes, long copiedRows, long lagMillis, boolean following) {
    /** For this long after a change, its latency from commit to Redis counts as the route's lag. */
    private static final long RECENT_MILLIS = 5000;

    static Activity ofEntities(Collection<EntityStatus> entities) {
        return of(entities.stream().flatMap(entity -> entity.routes().stream()).toList());
    }

    static Activity of(List<RouteStatus> routes) {
        long now = System.currentTimeMillis();
        List<RouteStatus> following = routes.stream()
                .filter(route -> route.state() == RouteStatus.State.ACTIVE || route.state() == RouteStatus.State.ERROR)
                .toList();
        return new Activity(
                now,
                routes.stream().mapToLong(route -> route.totals().changes()).sum(),
                routes.stream().mapToLong(route -> route.totals().copiedRows()).sum(),
                following.stream().mapToLong(route -> lag(route, now)).max().orElse(0),
                !following.isEmpty());
    }

    private static long lag(RouteStatus route, long now) {
        RouteStatus.Totals totals = route.totals();
        return Math.max(
                route.lagMillis(), now - totals.lastChangeMillis() < RECENT_MILLIS ? totals.latencyMillis() : 0);
    }

    public String changesText() {
        return NumberFormats.count(changes);
    }

    public String copiedText() {
        return NumberFormats.count(copiedRows);
    }

    public String lagText() {
        return following ? NumberFormats.duration(lagMillis) : "–";
    }
}
