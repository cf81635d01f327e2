package io.millrace.service.document;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.AgentService;
import io.millrace.service.PipelineEditor;
import io.millrace.service.PipelineService;
import io.millrace.service.credentials.CredentialsRejectedException;
import io.millrace.service.document.text.Location;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.Refusals;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Validates a document against its pipeline and its servers, and plans how to apply it. It changes nothing. */
@Component
final class DocumentPlanner {
    private static final Set<Problem.Code> UNREACHABLE = Set.of(Problem.Code.UNREACHABLE, Problem.Code.UNKNOWN_HOST);

    private final PipelineEditor editor;
    private final ProbeConnections connections;
    private final EntityValidator validator;
    private final OrchestrationService orchestrations;
    private final AppliedDocumentStore documents;
    private final DocumentSecrets documentSecrets;

    DocumentPlanner(
            PipelineEditor editor,
            ProbeConnections connections,
            EntityValidator validator,
            OrchestrationService orchestrations,
            AppliedDocumentStore documents,
            DocumentSecrets documentSecrets) {
        this.documents = documents;
        this.editor = editor;
        this.connections = connections;
        this.validator = validator;
        this.orchestrations = orchestrations;
        this.documentSecrets = documentSecrets;
    }

    /**
     * @param current the pipeline with the desired states that the user commanded; without agents if it is new
     * @param digest empty unless the document is a file's
     */
    DocumentPlan plan(ParsedDocument parsed, Pipeline current, AppliedDocument last, String digest) {
        PipelineDocument document = parsed.document();
        Location root = parsed.root();
        List<String> warnings = new ArrayList<>();
        if (document.targets().size() >= AgentService.MAX_AGENTS) {
            throw root.at("targets")
                    .invalid(
                            "A pipeline takes at most " + (AgentService.MAX_AGENTS - 1) + " targets.",
                            "Spread them over several pipelines.");
        }
        root.at("entities")
                .checking(() -> Pipeline.checkEntityCount(document.entities().size()));
        Map<Agent, Location> agents = agents(parsed, current);
        Pipeline outline = root.checking(() -> PipelineService.outline(
                current.id(),
                document.name(),
                document.description(),
                document.variables(),
                inOrderOf(current, agents.keySet())));
        List<EntityDraft> drafts = drafts(document, outline, last, root);
        warnings.addAll(testAll(agents, parsed, current));

        EntityReconciler reconciler = new EntityReconciler(current, last, parsed.file() != null);
        if (parsed.file() != null && current.name().isEmpty()) {
            reconciler.inherit(documents.tablesOfFormerPipelines(
                    current.id(), parsed.file(), AppliedDocument.databaseOf(outline)));
        }
        // If only a referenced value has changed, such as a password, the patterns are not matched again, and a table
        // that has changed does not block the update.
        boolean sameText = !digest.isEmpty() && digest.equals(last.digest());
        if (sameText) {
            reconciler.keepAll();
        } else {
            EntityPlan plan = planEntities(outline.withEntities(current.entities()), drafts, root);
            warnings.addAll(plan.warnings());
            for (Entity entity : plan.entities()) {
                EntitySpec entry = document.entities().get(plan.originOf(entity));
                reconciler.take(entity, entry, document.runs(entry));
                stillInDoubt(entity).ifPresent(warnings::add);
            }
        }
        Pipeline proposed = outline.withEntities(reconciler.entities());
        root.at("entities").checking(() -> editor.checkKeys(proposed, current));
        List<AppliedDocument.FollowedPattern> followed =
                sameText ? last.followed() : followed(document, reconciler, proposed, warnings);
        return reconciler.documentPlan(
                proposed,
                root.checking(() -> orchestrations.check(proposed, document.orchestration())),
                reconciler.applied(
                        proposed,
                        digest,
                        !Boolean.FALSE.equals(document.run()),
                        followed,
                        Set.of(),
                        AppliedDocument.exclusionsOf(document.entities())),
                warnings);
    }

    private static Optional<String> stillInDoubt(Entity entity) {
        List<ColumnTrace> traces = entity.routes().stream()
                .map(Route::mapping)
                .flatMap(mapping -> Stream.concat(
                        Stream.of(mapping),
                        Embed.flatten(mapping.embeds()).stream().map(Embed::mapping)))
                .map(Mapping::trace)
                .toList();
        List<String> withheld = traces.stream()
                .flatMap(trace -> trace.withheld().stream())
                .map(ColumnTrace.Seen::name)
                .distinct()
                .sorted()
                .toList();
        if (withheld.isEmpty()
                && traces.stream().noneMatch(trace -> trace.trust().requested())) {
            return Optional.empty();
        }
        return Optional.of(entity.name() + " goes on withholding "
                + (withheld.isEmpty() ? "columns of its waiting changes" : "the columns " + withheld)
                + ", because they may show excluded values. Check where the excluded values are."
                + " Then change its 'exclude', or list what it should write in 'columns'.");
    }

    /** Builds the agents, and reports with their mistakes those of the entities that show without a server. */
    private Map<Agent, Location> agents(ParsedDocument parsed, Pipeline current) {
        Set<String> targetNames = new HashSet<>();
        Map<Agent, Location> agents = new LinkedHashMap<>();
        List<Runnable> checks = new ArrayList<>();
        parsed.agents()
                .forEach(located ->
                        checks.add(() -> agents.put(agent(parsed, located, current, targetNames), located.location())));
        checks.add(() -> parsed.root()
                .checking(() -> Refusals.forEach("entities", parsed.document().entities(), EntitySpec::check)));
        Location.checkAll(checks);
        return agents;
    }

    /** @param targetNames the names of the targets so far, to which this adds the agent's */
    private Agent agent(
            ParsedDocument parsed, ParsedDocument.LocatedAgent located, Pipeline current, Set<String> targetNames) {
        AgentReader reader = new AgentReader(parsed, located, documentSecrets);
        Optional<Agent> sameName = located.isSource()
                ? current.source()
                : Optional.ofNullable(TargetNames.ids(current).get(reader.name()))
                        .map(current::agent);
        Optional<Agent> existing = sameName.filter(agent -> agent.kind() == reader.kind());
        if (located.isSource() && !sameName.equals(existing)) {
            throw located.location()
                    .at("type")
                    .invalid(
                            "The pipeline reads another type of database.",
                            "Give the pipeline another name, or delete it first.");
        }
        if (!located.isSource() && !targetNames.add(reader.name())) {
            throw located.location()
                    .at("name")
                    .invalid(
                            "Two targets go by " + Refusal.quote(reader.name()) + ".",
                            "Give each a 'name' of its own.");
        }
        String id = existing.map(Agent::id)
                .orElseGet(() -> parsed.file() == null
                        ? Names.newId(taken -> false)
                        : Digests.id(current.id(), reader.kind().tag(), located.isSource() ? "" : reader.name()));
        return reader.build(id, existing.map(Agent::credentials).orElse(null));
    }

    /** Sorts the agents as the store will, which keeps the order of those that it has and adds new ones at the end. */
    private static List<Agent> inOrderOf(Pipeline current, Set<Agent> agents) {
        List<String> ids = current.agents().stream().map(Agent::id).toList();
        return agents.stream()
                .sorted(Comparator.comparingInt(
                        agent -> ids.contains(agent.id()) ? ids.indexOf(agent.id()) : ids.size()))
                .toList();
    }

    private static List<EntityDraft> drafts(
            PipelineDocument document, Pipeline outline, AppliedDocument last, Location root) {
        if (!document.entities().isEmpty()
                && (outline.source().isEmpty() || outline.targets().isEmpty())) {
            throw root.at(outline.source().isEmpty() ? "source" : "targets")
                    .invalid("It is missing.", "Entities need a source and at least one target.");
        }
        Map<String, String> targetIds = TargetNames.ids(outline);
        return root.checking(() -> Refusals.each(
                "entities",
                document.entities(),
                spec -> TargetNames.draft(spec, targetIds)
                        .after(last.exclusions().getOrDefault(spec.table(), Set.of()))));
    }

    /** Tests all agents, and returns the warnings. */
    private List<String> testAll(Map<Agent, Location> agents, ParsedDocument parsed, Pipeline current) {
        List<String> warnings = new ArrayList<>();
        List<Runnable> tests = new ArrayList<>();
        agents.forEach((agent, location) ->
                tests.add(() -> test(agent, location, parsed, current).ifPresent(warnings::add)));
        try {
            Location.checkAll(tests);
        } catch (ProblemException rejected) {
            throw new CredentialsRejectedException(rejected);
        }
        return warnings;
    }

    /** Logs in if the credentials are new. In a file, a new target that is unreachable only gives a warning. */
    private Optional<String> test(Agent agent, Location location, ParsedDocument parsed, Pipeline current) {
        Optional<Agent> old = current.agents().stream()
                .filter(each -> each.id().equals(agent.id()))
                .findFirst();
        try {
            if (!Objects.equals(old.map(Agent::credentials).orElse(null), agent.credentials())) {
                connections.testIfComplete(current.id(), agent);
            }
            return Optional.empty();
        } catch (CredentialsRejectedException rejected) {
            ProblemException located = location.locate(rejected.problem());
            if (parsed.file() != null
                    && old.isEmpty()
                    && !agent.kind().isSource()
                    && UNREACHABLE.contains(rejected.problem().code())) {
                return Optional.of(located.problem().toString());
            }
            throw located;
        }
    }

    private EntityPlan planEntities(Pipeline pipeline, List<EntityDraft> drafts, Location root) {
        try {
            return validator.plan(pipeline, drafts);
        } catch (ProblemException failure) {
            if (Objects.toString(failure.problem().field(), "").startsWith("entities[")) {
                throw root.blame(failure);
            }
            boolean ofSource = UNREACHABLE.contains(failure.problem().code())
                    || failure.problem().code() == Problem.Code.AUTHENTICATION;
            throw root.at(ofSource ? "source" : "entities").locate(failure.problem());
        }
    }

    private static List<AppliedDocument.FollowedPattern> followed(
            PipelineDocument document, EntityReconciler reconciler, Pipeline proposed, List<String> warnings) {
        DocumentExporter exporter = new DocumentExporter(proposed);
        List<AppliedDocument.FollowedPattern> followed = new ArrayList<>();
        for (EntitySpec entry : document.entities()) {
            if (entry.followNewTables()) {
                AppliedDocument.FollowedPattern pattern = reconciler.followed(entry, Map.of(), exporter);
                followed.add(pattern);
                if (pattern.made().isEmpty()) {
                    warnings.add("The pattern " + entry.table() + " has made no entity so far.");
                }
            }
        }
        return followed;
    }
}
