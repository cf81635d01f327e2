package io.millrace.service.validation;

import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.source.DocumentCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;

/**
 * Validates an entity on a MongoDB collection. What was saved before is not checked again, so that it keeps running.
 */
record CollectionRules(
        DocumentCatalog catalog,
        Pipeline pipeline,
        Entity entity,
        @Nullable Entity existing) {
    /** Shorter names differ by one letter too easily for that to suggest a typo. */
    private static final int SHORTEST_TYPO = 4;

    void check(Route route) {
        Optional<Route> saved = Optional.ofNullable(existing)
                .filter(before -> before.table().equals(entity.table()))
                .flatMap(before -> before.route(route.targetId()));
        List<String> added = new ArrayList<>(excluded(route));
        saved.ifPresent(before -> added.removeAll(excluded(before)));
        if (!added.isEmpty()) {
            checkSpelling(added, excluded(route));
        }
        if (!entity.snapshotOnly()
                && appendsUpdates(route)
                && saved.filter(this::appendsUpdates).isEmpty()) {
            catalog.howToLogUpdatedDocuments(entity.table()).ifPresent(statement -> {
                throw Refusal.invalid(
                        entity.table()
                                + " keeps no post-images, so the entry of an update in a stream or a list could show a"
                                + " later state of its document.",
                        Fix.run("Leave UPDATE out of allowedOperations, or run:", statement));
            });
        }
    }

    /** A field that no document has yet may be excluded, unless it looks like a typo for one that would be written. */
    private void checkSpelling(List<String> added, List<String> excluded) {
        TableName collection = entity.table();
        Set<String> fields = catalog.fieldNames(collection, added);
        for (String name : added) {
            Optional<String> meant = fields.stream()
                    .filter(field -> !fields.contains(name) && !excluded.contains(field) && isTypoFor(name, field))
                    .sorted()
                    .findFirst();
            if (meant.isPresent()) {
                throw Refusal.invalid(
                        "'exclude' names " + Refusal.quote(name) + ", which was found in no document of " + collection
                                + ", while " + Refusal.quote(meant.get()) + " would be written.",
                        "Correct the name, or exclude both. If that field is wanted, list the wanted ones in 'columns'.");
            }
        }
    }

    private boolean appendsUpdates(Route route) {
        Agent target = pipeline.agent(route.targetId());
        return route.allowedOperations().contains(Operation.UPDATE)
                && EntityValidator.parts(pipeline, entity, route, target).stream()
                        .anyMatch(part -> part.isStream() || part.hasList());
    }

    private static List<String> excluded(Route route) {
        Mapping mapping = route.mapping();
        return mapping.selection() == Mapping.Selection.ONLY_LISTED
                ? List.of()
                : mapping.listed().stream()
                        .filter(Column::standsForMember)
                        .map(Column::name)
                        .toList();
    }

    /** Letter case and separators do not count, and one letter may be wrong or two may have changed places. */
    private static boolean isTypoFor(String typed, String field) {
        String one = letters(typed);
        String other = letters(field);
        int distance = LevenshteinDistance.getDefaultInstance().apply(one, other);
        boolean swapped = distance == 2
                && one.chars()
                        .sorted()
                        .boxed()
                        .toList()
                        .equals(other.chars().sorted().boxed().toList());
        return distance == 0 || swapped || (distance == 1 && Math.max(one.length(), other.length()) >= SHORTEST_TYPO);
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", "");
    }
}
