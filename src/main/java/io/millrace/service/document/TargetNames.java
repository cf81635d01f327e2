package io.millrace.service.document;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.Refusals;
import io.millrace.service.validation.EntityDraft;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The names of a pipeline's targets in a document: their tags or else their kinds, with a number where two are alike.
 */
final class TargetNames {
    private TargetNames() {}

    /** Returns the targets' ids by name, in the pipeline's order. */
    static Map<String, String> ids(Pipeline pipeline) {
        Set<String> plain = pipeline.targets().stream().map(TargetNames::plain).collect(Collectors.toSet());
        Map<String, String> ids = new LinkedHashMap<>();
        for (Agent target : pipeline.targets()) {
            String name = plain(target);
            for (int number = 2; ids.containsKey(name) || (number > 2 && plain.contains(name)); number++) {
                name = plain(target) + "-" + number;
            }
            ids.put(name, target.id());
        }
        return ids;
    }

    /** Returns the targets' names by id. */
    static Map<String, String> names(Pipeline pipeline) {
        return ids(pipeline).entrySet().stream().collect(Collectors.toMap(Map.Entry::getValue, Map.Entry::getKey));
    }

    /** Puts the targets' ids in the place of their names, and refuses what is wrong whatever the source holds. */
    static EntityDraft draft(EntitySpec spec, Map<String, String> ids) {
        Function<String, String> idOf = name -> Optional.ofNullable(ids.get(name))
                .orElseThrow(() -> Refusal.invalid(
                        "There is no target " + Refusal.quote(name) + ".", Refusal.suggest(name, ids.keySet())));
        return new EntityDraft(
                EntityDraft.Form.DOCUMENT,
                spec.mapRoutes(route -> route.withTarget(Refusals.each("target", route.target(), idOf))));
    }

    private static String plain(Agent target) {
        return target.userTag().isEmpty() ? target.kind().tag() : target.userTag();
    }
}
