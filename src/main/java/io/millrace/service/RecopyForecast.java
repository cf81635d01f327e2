package io.millrace.service;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Predicts which tables an edit would cause to be copied again, so that the user can be asked first. */
public final class RecopyForecast {
    private static final int MAX_NAMED = 5;

    private RecopyForecast() {}

    /** Thrown when the user has not agreed to a copy. Its problem says what would be copied. */
    public static final class NotAgreedException extends ProblemException {
        NotAgreedException(String message, String consequence) {
            super(new Problem(Problem.Code.CONFLICT, message, consequence), null);
        }
    }

    /** Returns {@code after}, unless it brings about copies and {@code mayCopy} is false. */
    public static Pipeline agreed(Pipeline before, Pipeline after, boolean mayCopy) {
        if (mayCopy) {
            return after;
        }
        Map<RoutePart.Key, RoutePart> earlier =
                startedParts(before).collect(Collectors.toMap(RoutePart::key, part -> part));
        String outdated = names(startedParts(after).filter(part -> isOutdated(part, earlier.get(part.key()))));
        if (!outdated.isEmpty()) {
            throw new NotAgreedException(
                    "This change copies " + outdated + " again.",
                    "Every row is read from the source and written anew, and keys that the change leaves behind are"
                            + " removed. An entity that is on hold is copied when you start it.");
        }
        Set<String> moved = before.agents().stream()
                .filter(agent -> after.agents().stream().anyMatch(other -> hasMoved(agent, other)))
                .map(Agent::id)
                .collect(Collectors.toSet());
        boolean sourceMoved =
                before.source().filter(source -> moved.contains(source.id())).isPresent();
        String uprooted = names(startedParts(after)
                .filter(part -> sourceMoved || moved.contains(part.route().targetId())));
        if (!uprooted.isEmpty()) {
            throw new NotAgreedException(
                    "The address or the database has changed.",
                    "Unless it leads to the same data as before, Millrace copies " + uprooted + " again.");
        }
        return after;
    }

    private static Stream<RoutePart> startedParts(Pipeline pipeline) {
        return pipeline.entities().stream()
                .filter(entity -> entity.desiredState().mode() != DesiredState.Mode.NEW)
                .flatMap(entity -> RoutePart.partsOf(pipeline, entity));
    }

    private static boolean isOutdated(RoutePart part, @Nullable RoutePart earlier) {
        return earlier == null || part.routeDefinition().outdates(earlier.routeDefinition(), part.appends());
    }

    private static boolean hasMoved(Agent before, Agent after) {
        Credentials old = before.credentials();
        Credentials now = after.credentials();
        return before.id().equals(after.id()) && old != null && now != null && !old.namesSameDatabase(now);
    }

    private static String names(Stream<RoutePart> parts) {
        List<String> names = parts.map(part -> part.entity().name()).distinct().toList();
        return names.size() > MAX_NAMED ? names.size() + " tables" : String.join(", ", names);
    }
}
