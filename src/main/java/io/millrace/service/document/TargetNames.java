package io.millrace.service.document;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What a document calls a pipeline's targets: by their tags or else their kinds, with a number where two are alike. */
final class TargetNames {
    private TargetNames() {}

    /** Their ids by name, in the pipeline's order. */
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

    /** Their names by id. */
    static Map<String, String> names(Pipeline pipeline) {
        return ids(pipeline).entrySet().stream().collect(Collectors.toMap(Map.Entry::getValue, Map.Entry::getKey));
    }

    private static String plain(Agent target) {
        return target.userTag().isEmpty() ? target.kind().tag() : target.userTag();
    }
}
