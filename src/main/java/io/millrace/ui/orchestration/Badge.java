package io.millrace.ui.orchestration;

import io.millrace.orchestration.Waits;
import io.millrace.sync.EntityStatus;

record Badge(String label, String tone) {

    static Badge of(EntityStatus status, Waits waits) {
        String id = status.entity().id();
        if (!waits.waitingFor(id).isEmpty()) {
            return new Badge("Waiting", "info");
        }
        return switch (status.worst().state()) {
            case HOLD -> waits.isPaused(id) ? new Badge("Paused", "warn") : new Badge("Hold", "neutral");
            case ACTIVE -> new Badge("Active", "ok");
            case SNAPSHOT -> new Badge("Snapshot", "info");
            case ERROR -> new Badge("Error", "bad");
        };
    }
}
