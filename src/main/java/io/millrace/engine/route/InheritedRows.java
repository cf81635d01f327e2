package io.millrace.engine.route;

import static io.millrace.model.problem.Fix.set;
import static io.millrace.model.problem.Fix.text;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.source.Catalog;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds routes that leave out the rows of inheritance children, which a query of the parent table does show. An entity
 * has only its table's own rows, because a key is unique within one table only. The children's rows need entities of
 * their own, or the setting {@code ownRowsOnly} to say that they are not wanted.
 */
public final class InheritedRows {
    private static final int MAX_NAMES = 10;

    private final Map<TableName, List<TableName>> descendants;
    private final Map<String, Set<TableName>> tablesByTarget;

    /** @param routes all route parts that bring rows to a target */
    public InheritedRows(Map<TableName, List<TableName>> descendants, Collection<RoutePart> routes) {
        this.descendants = descendants;
        tablesByTarget = routes.stream()
                .collect(Collectors.groupingBy(
                        route -> route.route().targetId(),
                        Collectors.mapping(route -> route.entity().table(), Collectors.toSet())));
    }

    /** Asks the catalogue for the inheritance children of the tables that the routes read. */
    public static Map<TableName, List<TableName>> descendants(Catalog catalog, Collection<RoutePart> routes) {
        return catalog.descendants(
                routes.stream().flatMap(route -> route.tables().stream()).collect(Collectors.toSet()));
    }

    public Optional<Problem> leftOutBy(RoutePart route) {
        if (route.destination().settings().get(Setting.OWN_ROWS_ONLY)) {
            return Optional.empty();
        }
        TableName table = route.entity().table();
        Set<TableName> present = tablesByTarget.getOrDefault(route.route().targetId(), Set.of());
        List<TableName> absent = descendants.getOrDefault(table, List.of()).stream()
                .filter(child -> !present.contains(child))
                .toList();
        if (!absent.isEmpty()) {
            return Optional.of(new Problem(
                    Problem.Code.SOURCE_TABLE,
                    table + " has inheritance children whose rows do not reach this target: " + names(absent) + ".",
                    Fix.of(
                            "For all rows, add and start each child as an entity; each needs a key of its own, and a pattern"
                                    + " such as {}.* names many. For the parent's own rows alone, {} in the entity's settings.",
                            text(absent.get(0).schema()),
                            set("ownRowsOnly", true))));
        }
        return Embed.flatten(route.route().mapping().embeds()).stream()
                .map(Embed::table)
                .filter(descendants::containsKey)
                .findFirst()
                .map(parent -> new Problem(
                        Problem.Code.SOURCE_TABLE,
                        "The embedded table " + parent
                                + " has inheritance children whose rows no document takes in: "
                                + names(descendants.getOrDefault(parent, List.of())) + ".",
                        Fix.of(
                                "{} in the entity's settings. Each child that is wanted needs an embed of its own.",
                                set("ownRowsOnly", true))));
    }

    private static String names(List<TableName> tables) {
        return tables.stream().limit(MAX_NAMES).map(TableName::toString).collect(Collectors.joining(", "))
                + (tables.size() > MAX_NAMES ? " and " + (tables.size() - MAX_NAMES) + " more" : "");
    }
}
