package io.millrace.ui.running;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Fix;
import io.millrace.model.status.RouteStatus;
import io.millrace.model.status.WrittenKeys;
import io.millrace.service.inspect.RouteKeys;
import io.millrace.ui.running.PipelineStates.PipelineState;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The card that shows an entity on one of its targets. */
public record RouteCard(
        String targetId,
        String target,
        Health health,
        List<WrittenKeys> keys,
        String delivery,
        Fix deliveryFix,
        @Nullable CopyView copy,
        @Nullable Instant copiedAt,
        boolean changesFlow,
        String owed,
        @Nullable Instant verifiedAt,
        Activity activity,
        String bytes) {

    static RouteCard of(PipelineState state, Entity entity, RouteStatus route) {
        Pipeline pipeline = state.pipeline();
        Boolean exactlyOnce = route.exactlyOnce();
        Long copiedAt = route.copiedAtMillis();
        Long verifiedAt = route.freshness().verifiedAtMillis();
        return new RouteCard(
                route.targetId(),
                pipeline.agent(route.targetId()).label(),
                Health.of(entity, route, state.holdReasons()),
                RouteKeys.patterns(
                        pipeline, entity, entity.route(route.targetId()).orElseThrow()),
                exactlyOnce == null ? "Not known yet" : exactlyOnce ? "Exactly once" : "At least once",
                route.deliveryFix(),
                CopyView.of(route),
                copiedAt == null ? null : Instant.ofEpochMilli(copiedAt),
                route.freshness().changesFlow(),
                switch (route.freshness().owed()) {
                    case NOTHING -> "Nothing";
                    case SWEEP -> "A sweep";
                    case COPY -> "A copy";
                },
                verifiedAt == null ? null : Instant.ofEpochMilli(verifiedAt),
                Activity.of(List.of(route)),
                NumberFormats.bytes(route.totals().bytes()));
    }
}
