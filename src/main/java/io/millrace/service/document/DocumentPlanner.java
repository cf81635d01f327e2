package io.millrace.service.document;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.PipelineAssembler;
import io.millrace.service.credentials.CredentialsRejectedException;
import io.millrace.service.document.text.Spot;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.Refusals;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.springframework.stereotype.Component;

/** Holds a document against the pipeline that it describes, and against its servers. It changes nothing. */
@Component
final class DocumentPlanner {
    private static final Set<Problem.Code> AWAY = Set.of(Problem.Code.UNREACHABLE, Problem.Code.UNKNOWN_HOST);

    private final PipelineAssembler pipelines;
    private final OrchestrationService arrangements;
    private final AppliedDocumentStore documents;
    private final DocumentSecrets ciphers;

    DocumentPlanner(
            PipelineAssembler pipelines,
            OrchestrationService arrangements,
            AppliedDocumentStore documents,
            DocumentSecrets ciphers) {
        this.documents = documents;
        this.pipelines = pipelines;
        this.arrangements = arrangements;
        this.ciphers = ciphers;
    }

    /**
     * @param current with the intents that the user commanded; one without agents if there is none yet
     * @param digest empty unless the document is a file's
     */
    DocumentPlan propose(ParsedDocument parsed, Pipeline current, AppliedDocument last, String digest) {
        PipelineDocument document = parsed.document();
        Spot root = parsed.root();
        List<String> warnings = new ArrayList<>();
        root.at("targets")
                .checking(() ->
                        PipelineAssembler.checkTargetCount(document.targets().size()));
        root.at("entities")
                .checking(() -> Pipeline.checkEntityCount(document.entities().size()));
        Map<Agent, Spot> agents = agents(parsed, current);
        Pipeline outline = root.checking(() -> PipelineAssembler.outline(
                current.id(),
                document.name(),
                document.description(),
                document.variables(),
                inOrderOf(current, agents.keySet())));
        List<EntityDraft> drafts = drafts(document, outline, root);
        warnings.addAll(testAll(agents, parsed, current));

        EntityReconciler roster = new EntityReconciler(current, last, parsed.file() != null);
        if (parsed.file() != null && current.name().isEmpty()) {
            roster.inherit(
                    documents.tablesOfFormerLives(current.id(), parsed.file(), AppliedDocument.databaseOf(outline)));
        }
        // A password that is rotated must neither bring in new tables nor wait on one that has changed.
        boolean sameText = !digest.isEmpty() && digest.equals(last.digest());
        if (sameText) {
            roster.keepAll();
        } else {
            EntityPlan plan = plan(outline.withEntities(current.entities()), drafts, root);
            warnings.addAll(plan.warnings());
            for (Entity entity : plan.entities()) {
                EntitySpec entry = document.entities().get(plan.originOf(entity));
                roster.take(entity, entry, document.runs(entry));
            }
        }
        Pipeline proposed = outline.withEntities(roster.entities());
        root.at("entities").checking(() -> pipelines.checkKeys(proposed, current));
        List<AppliedDocument.Followed> followed =
                sameText ? last.followed() : followed(document, roster, proposed, warnings);
        return roster.proposal(
                proposed,
                root.checking(() -> arrangements.check(proposed, document.arrangement())),
                roster.applied(proposed, digest, !Boolean.FALSE.equals(document.run()), followed, Set.of()),
                warnings);
    }

    /** Builds the agents, and reports with their mistakes those of the entities that show without a server. */
    private Map<Agent, Spot> agents(ParsedDocument parsed, Pipeline current) {
        Set<String> targetNames = new HashSet<>();
        Map<Agent, Spot> agents = new LinkedHashMap<>();
        List<Runnable> checks = new ArrayList<>();
        parsed.agents()
                .forEach(placed ->
                        checks.add(() -> agents.put(agent(parsed, placed, current, targetNames), placed.spot())));
        checks.add(() -> parsed.root()
                .checking(() -> Refusals.forEach("entities", parsed.document().entities(), EntitySpec::check)));
        Spot.checkAll(checks);
        return agents;
    }

    /** @param targetNames those of the targets so far, to which it adds its own */
    private Agent agent(
            ParsedDocument parsed, ParsedDocument.Placed placed, Pipeline current, Set<String> targetNames) {
        AgentReader reader = new AgentReader(parsed, placed, ciphers);
        Optional<Agent> namesake = placed.isSource()
                ? current.source()
                : Optional.ofNullable(TargetNames.ids(current).get(reader.name()))
                        .map(current::agent);
        Optional<Agent> existing = namesake.filter(agent -> agent.kind() == reader.kind());
        if (placed.isSource() && !namesake.equals(existing)) {
            throw placed.spot()
                    .at("type")
                    .invalid(
                            "The pipeline reads another type of database.",
                            "Give the pipeline another name, or delete it first.");
        }
        if (!placed.isSource() && !targetNames.add(reader.name())) {
            throw placed.spot()
                    .at("name")
                    .invalid(
                            "Two targets go by " + Refusal.quote(reader.name()) + ".",
                            "Give each a 'name' of its own.");
        }
        String id = existing.map(Agent::id)
                .orElseGet(() -> parsed.file() == null
                        ? PipelineAssembler.newId(taken -> false)
                        : Digests.id(current.id(), reader.kind().tag(), placed.isSource() ? "" : reader.name()));
        return reader.build(id, existing.map(Agent::credentials).orElse(null));
    }

    /** The store keeps what it has in its order, and adds at the end. */
    private static List<Agent> inOrderOf(Pipeline current, Set<Agent> agents) {
        List<String> ids = current.agents().stream().map(Agent::id).toList();
        return agents.stream()
                .sorted(Comparator.comparingInt(
                        agent -> ids.contains(agent.id()) ? ids.indexOf(agent.id()) : ids.size()))
                .toList();
    }

    private static List<EntityDraft> drafts(PipelineDocument document, Pipeline outline, Spot root) {
        if (!document.entities().isEmpty()
                && (outline.source().isEmpty() || outline.targets().isEmpty())) {
            throw root.at(outline.source().isEmpty() ? "source" : "targets")
                    .invalid("It is missing.", "Entities need a source and at least one target.");
        }
        Map<String, String> targetIds = TargetNames.ids(outline);
        return root.checking(
                () -> Refusals.each("entities", document.entities(), spec -> TargetNames.draft(spec, targetIds)));
    }

    /** Returns the warnings. */
    private List<String> testAll(Map<Agent, Spot> agents, ParsedDocument parsed, Pipeline current) {
        List<String> warnings = new ArrayList<>();
        List<Runnable> tests = new ArrayList<>();
        agents.forEach((agent, spot) ->
                tests.add(() -> test(agent, spot, parsed, current).ifPresent(warnings::add)));
        try {
            Spot.checkAll(tests);
        } catch (ProblemException rejected) {
            throw new CredentialsRejectedException(rejected);
        }
        return warnings;
    }

    /** Logs in with credentials that are new. In a file, a new target that is away does not hold up the others. */
    private Optional<String> test(Agent agent, Spot spot, ParsedDocument parsed, Pipeline current) {
        Optional<Agent> old = current.agents().stream()
                .filter(each -> each.id().equals(agent.id()))
                .findFirst();
        try {
            if (!Objects.equals(old.map(Agent::credentials).orElse(null), agent.credentials())) {
                pipelines.test(current.id(), agent);
            }
            return Optional.empty();
        } catch (CredentialsRejectedException rejected) {
            ProblemException located = spot.locate(rejected.problem());
            if (parsed.file() != null
                    && old.isEmpty()
                    && !agent.kind().isSource()
                    && AWAY.contains(rejected.problem().code())) {
                return Optional.of(located.problem().toString());
            }
            throw located;
        }
    }

    private EntityPlan plan(Pipeline pipeline, List<EntityDraft> drafts, Spot root) {
        try {
            return pipelines.plan(pipeline, drafts, Set.of());
        } catch (ProblemException failure) {
            if (Objects.toString(failure.problem().field(), "").startsWith("entities[")) {
                throw root.blame(failure);
            }
            boolean ofSource =
                    AWAY.contains(failure.problem().code()) || failure.problem().code() == Problem.Code.AUTHENTICATION;
            throw root.at(ofSource ? "source" : "entities").locate(failure.problem());
        }
    }

    private static List<AppliedDocument.Followed> followed(
            PipelineDocument document, EntityReconciler roster, Pipeline proposed, List<String> warnings) {
        DocumentExporter exporter = new DocumentExporter(proposed);
        List<AppliedDocument.Followed> followed = new ArrayList<>();
        for (EntitySpec entry : document.entities()) {
            if (entry.followNewTables()) {
                AppliedDocument.Followed pattern = roster.followed(entry, Map.of(), exporter);
                followed.add(pattern);
                if (pattern.made().isEmpty()) {
                    warnings.add("The pattern " + entry.table() + " has made no entity so far.");
                }
            }
        }
        return followed;
    }
}
