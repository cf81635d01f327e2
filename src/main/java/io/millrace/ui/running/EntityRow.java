package io.millrace.ui.running;

import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.RouteStatus;
import org.jspecify.annotations.Nullable;

/** An entity's row in a list. It shows the problem and the copy of the entity's worst route. */
public record EntityRow(
        String id,
        String name,
        String table,
        String group,
        Health health,
        String waitingFor,
        @Nullable Problem problem,
        @Nullable CopyView copy,
        Activity activity) {

    static EntityRow of(EntityState entityState) {
        EntityStatus status = entityState.status();
        RouteStatus worst = status.worst();
        OngoingProblem trouble = worst.trouble();
        return new EntityRow(
                status.entity().id(),
                status.entity().name(),
                status.entity().table().toString(),
                entityState.group(),
                entityState.health(),
                String.join(", ", entityState.waitingFor()),
                trouble == null ? null : trouble.problem(),
                CopyView.of(worst),
                Activity.of(status.routes()));
    }
}
