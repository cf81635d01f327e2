package io.millrace.ui.running;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.status.HoldReasons;
import io.millrace.model.status.RouteStatus;
import java.util.Objects;

/** How a route, an entity or a pipeline is doing. The values that most need attention come first. */
public enum Health {
    FAILING("Failing", "bad"),
    WARNING("Warning", "warn"),
    COPYING("Copying", "info"),
    WAITING("Waiting", "info"),
    PAUSED("Paused", "warn"),
    LIVE("Live", "ok"),
    COPIED("Copied", "neutral"),
    HELD("On hold", "neutral"),
    NEW("Not started", "neutral");

    private final String label;
    private final String tone;

    Health(String label, String tone) {
        this.label = label;
        this.tone = tone;
    }

    public static Health of(Entity entity, RouteStatus route, HoldReasons holdReasons) {
        return switch (route.state()) {
            case ERROR -> FAILING;
            case SNAPSHOT -> COPYING;
            case ACTIVE -> route.trouble() == null ? LIVE : WARNING;
            case HOLD -> held(entity, route, holdReasons);
        };
    }

    private static Health held(Entity entity, RouteStatus route, HoldReasons holdReasons) {
        if (!holdReasons.waitingFor(entity.id()).isEmpty()) {
            return WAITING;
        }
        if (holdReasons.isPaused(entity.id())) {
            return PAUSED;
        }
        return switch (Objects.requireNonNull(route.holdReason(entity.desiredState()))) {
            case NOT_STARTED -> NEW;
            case FINISHED -> COPIED;
            case STOPPED -> HELD;
        };
    }

    public String label() {
        return label;
    }

    public String tone() {
        return tone;
    }
}
