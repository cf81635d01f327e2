package io.millrace.redis.rules;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Destination;
import io.millrace.redis.format.ParsedOutput;
import java.util.Collection;
import java.util.List;

/** Validates a route's outputs before the route is saved. It does no I/O. */
public final class OutputRules {

    private static final int MAX_OUTPUTS = 32;

    private OutputRules() {}

    /**
     * Throws an {@code INVALID_INPUT} problem that names the first output at fault. It also applies
     * {@link LayoutRules}.
     *
     * @param parts all the parts of one route
     * @param uniqueIndexes the columns of each unique index that is not deferrable; they may hold NULL
     */
    public static void validate(List<Destination> parts, RowShape shape, Collection<List<Column>> uniqueIndexes) {
        if (parts.stream().mapToInt(part -> part.outputs().size()).sum() > MAX_OUTPUTS) {
            throw Refusal.invalid(
                    "The entity '" + parts.get(0).entityName() + "' has more than " + MAX_OUTPUTS + " outputs.",
                    "Divide them among several entities.");
        }
        for (Destination part : parts) {
            LayoutRules.check(part, shape);
            if (part.role() == Destination.Role.MIRROR) {
                part.parsedOutputs(shape)
                        .forEach(parsed -> new TemplateRules(part, parsed).checkOwnership(uniqueIndexes));
            }
        }
        KeySpace.firstOverlap(parts.stream()
                        .flatMap(part -> KeySpace.allOf(part, shape).stream())
                        .toList())
                .ifPresent(overlap -> {
                    throw Refusal.invalid(
                            "Two outputs of '" + parts.get(0).entityName() + "' could write the same key: "
                                    + overlap.one().glob() + " and "
                                    + overlap.other().glob() + ".",
                            "Give each key a literal start of its own.");
                });
    }

    /** Applies the rules that need no knowledge of the table's indexes. */
    static void check(Destination part, RowShape shape) {
        List<ParsedOutput> parsedOutputs = part.parsedOutputs(shape);
        parsedOutputs.forEach(parsed -> new TemplateRules(part, parsed).check());
        for (int i = 0; i < parsedOutputs.size(); i++) {
            TemplateRules rules = new TemplateRules(part, parsedOutputs.get(i));
            parsedOutputs.subList(0, i).forEach(rules::checkBeside);
        }
    }
}
