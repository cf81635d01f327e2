package io.millrace.service.document;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.document.text.DocumentBinder;
import io.millrace.service.document.text.YamlParser;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.EmbedSpec;
import io.millrace.service.spec.EntitySpec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is remembered of the last document that was applied to a pipeline. It is stored as JSON, so renaming a component
 * changes the format, which a test pins. The retired tables and routes add to the engine's {@code RetiredKeys}, which
 * lacks what was retired before it existed, and the tables of a pipeline whose file is gone. They cannot be moved
 * there, because it goes by key patterns and these hold only table names.
 *
 * @param digest the digest of a file's document, without the values that it refers to
 * @param database a digest of the source's address
 * @param run false if the document said so
 * @param held the ids of the entities that it said not to run
 * @param tables the tables that have an entity, or have had one since the document was applied
 * @param retired the tables of which Redis may still hold data from a route that is gone
 * @param retiredRoutes for each such route, a digest of its table and of where it wrote
 * @param heldWhileGone the ids of the entities that ran until the file went
 * @param exclusions each {@code exclude} of its routes and embeds, by the table that their entry names
 */
record AppliedDocument(
        String digest,
        String database,
        boolean run,
        Set<String> held,
        List<FollowedPattern> followed,
        Set<TableName> tables,
        Set<TableName> retired,
        Set<String> retiredRoutes,
        Set<String> heldWhileGone,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, Set<Set<String>>> exclusions) {

    static final AppliedDocument NONE =
            new AppliedDocument("", "", true, Set.of(), List.of(), Set.of(), Set.of(), Set.of(), Set.of(), Map.of());

    AppliedDocument {
        // Earlier releases stored only the tables.
        retiredRoutes = Objects.requireNonNullElseGet(
                retiredRoutes,
                () -> retired.stream().map(AppliedDocument::anyRouteOf).collect(Collectors.toSet()));
        exclusions = Objects.requireNonNullElse(exclusions, Map.of());
    }

    static Map<String, Set<Set<String>>> exclusionsOf(List<EntitySpec> entries) {
        Map<String, Set<Set<String>>> exclusions = new HashMap<>();
        for (EntitySpec entry : entries) {
            entry.allRoutes().stream()
                    .flatMap(route ->
                            selections(route.selection(), route.content().embed()))
                    .filter(selection -> !selection.exclude().isEmpty())
                    .forEach(selection -> exclusions
                            .computeIfAbsent(entry.table(), table -> new HashSet<>())
                            .add(Set.copyOf(selection.exclude())));
        }
        return exclusions;
    }

    private static Stream<ColumnSpec> selections(ColumnSpec own, List<EmbedSpec> embeds) {
        return Stream.concat(
                Stream.of(own), embeds.stream().flatMap(embed -> selections(embed.selection(), embed.embed())));
    }

    AppliedDocument goneWith(Set<String> running) {
        return new AppliedDocument(
                digest, database, run, held, followed, tables, retired, retiredRoutes, running, exclusions);
    }

    static String databaseOf(Pipeline pipeline) {
        return pipeline.source().map(AppliedDocument::databaseOf).orElse("");
    }

    /** A route is identified by its target's address, which outlasts the target's name. */
    static String routeOf(TableName table, Agent target) {
        return Digests.of(table.toString(), target.kind().tag(), databaseOf(target));
    }

    static String anyRouteOf(TableName table) {
        return Digests.of(table.toString());
    }

    private static String databaseOf(Agent agent) {
        Credentials credentials = agent.credentials();
        return credentials == null ? "" : Digests.of(credentials.hosts().toString(), credentials.database());
    }

    /**
     * A pattern with {@code followNewTables}.
     *
     * @param json its entry in the document
     * @param made for the id of each entity that the pattern made, the digest of that entity as it was made
     */
    record FollowedPattern(String json, Map<String, String> made) {

        EntitySpec entry() {
            return DocumentBinder.bind(YamlParser.parse(json), EntitySpec.class);
        }
    }
}
