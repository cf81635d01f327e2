package io.millrace.ui.running;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.model.problem.Problem;
import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.RouteStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;

/**
 * An error or a warning, shown once for all the entities that have it.
 *
 * @param subject the entity's name, or how many there are
 */
public record ProblemView(boolean error, Problem problem, String subject, Instant since) {
    /** Returns the entities' distinct problems, errors first. */
    static List<ProblemView> of(List<EntityStatus> entities) {
        return entities.stream()
                .flatMap(entity -> entity.routes().stream().flatMap(route -> of(entity, route).stream()))
                .collect(groupingBy(ProblemView::problem, LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(ProblemView::merge)
                .sorted(Comparator.comparing(problem -> !problem.error()))
                .toList();
    }

    private static Optional<ProblemView> of(EntityStatus entity, RouteStatus route) {
        return Optional.ofNullable(route.trouble())
                .map(trouble -> new ProblemView(
                        route.state() == RouteStatus.State.ERROR,
                        trouble.problem(),
                        entity.entity().name(),
                        Instant.ofEpochMilli(trouble.sinceMillis())));
    }

    private static ProblemView merge(List<ProblemView> same) {
        List<String> names = same.stream().map(ProblemView::subject).distinct().toList();
        return new ProblemView(
                same.stream().anyMatch(ProblemView::error),
                same.get(0).problem(),
                names.size() <= 3 ? String.join(", ", names) : NumberFormats.entities(names.size()),
                same.stream()
                        .map(ProblemView::since)
                        .min(Comparator.naturalOrder())
                        .orElseThrow());
    }

    public String tone() {
        return error ? "bad" : "warn";
    }
}
