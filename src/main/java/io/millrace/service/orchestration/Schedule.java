package io.millrace.service.orchestration;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Command;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;

/**
 * A command that is sent at set times. A schedule that names neither a group nor entities is for the whole pipeline.
 *
 * @param name empty to name it after its action and times
 * @param timeZone empty for UTC
 * @param group a name or an id; may be empty
 * @param entities names or ids
 * @param repair whether a verification also repairs
 */
public record Schedule(
        String name,
        String cron,
        String timeZone,

        @Schema(requiredMode = Schema.RequiredMode.REQUIRED) @JsonSetter(nulls = Nulls.FAIL)
        Action action,

        String group,
        List<String> entities,
        boolean repair,
        boolean paused) {

    public Schedule {
        entities = List.copyOf(entities);
    }

    public Schedule pausedIf(boolean pause) {
        return new Schedule(name, cron, timeZone, action, group, entities, repair, pause);
    }

    /** Describes the schedule in one line for the audit trail. */
    public String summary() {
        return name + ": " + action + " at " + cron + " " + timeZone + (paused ? ", paused" : "");
    }

    Schedule on(String otherGroup, List<String> otherEntities) {
        return new Schedule(name, cron, timeZone, action, otherGroup, otherEntities, repair, paused);
    }

    Selection selection() {
        return Selection.named(entities, group.isEmpty() ? List.of() : List.of(group));
    }

    Command command() {
        return switch (action) {
            case START -> new Command.Start();
            case HOLD -> new Command.Hold();
            case SNAPSHOT -> new Command.Recopy();
            case VERIFY -> new Command.Verify(repair, 0);
        };
    }

    CronTimes times() {
        return CronTimes.parse(cron, timeZone);
    }

    public enum Action {
        START,
        HOLD,
        /** Sends {@link Command.Recopy}. */
        SNAPSHOT,
        VERIFY
    }
}
