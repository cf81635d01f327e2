package io.millrace.service.document;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.service.WholePipelines;
import io.millrace.service.document.text.Given;
import io.millrace.service.document.text.Grammar;
import io.millrace.service.orchestration.Arrangement;
import io.millrace.service.orchestration.Arrangements;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.springframework.stereotype.Service;
import tools.jackson.databind.JsonNode;

/** Applies and exports whole pipelines. A refusal names the line and the field, and changes nothing. */
@Service
public final class Documents {
    private final PipelineStore store;
    private final PipelineFiles files;
    private final WholePipelines pipelines;
    private final Arrangements arrangements;
    private final AppliedStore documents;
    private final Proposer proposer;
    private final Applier applier;
    private final Ciphers ciphers;
    /** Through aliases a small text can stand for a large document, so the size of a request does not bound its heap. */
    private final Semaphore turns = new Semaphore(2, true);

    Documents(
            PipelineStore store,
            PipelineFiles files,
            WholePipelines pipelines,
            Arrangements arrangements,
            AppliedStore documents,
            Proposer proposer,
            Applier applier,
            Ciphers ciphers) {
        this.store = store;
        this.files = files;
        this.pipelines = pipelines;
        this.arrangements = arrangements;
        this.documents = documents;
        this.proposer = proposer;
        this.applier = applier;
        this.ciphers = ciphers;
    }

    public enum Format {
        YAML,
        JSON
    }

    public enum Secrets {
        /** Each reads {@link Secret#HIDDEN}, which keeps the stored one. */
        OMIT,
        ENCRYPTED
    }

    public static String schema() {
        return Grammar.json(PipelineDocument.GRAMMAR.schema("Millrace pipeline"));
    }

    /** Makes the pipeline of the document's name what it says, and creates it if there is none. */
    public ApplyResult apply(String text, boolean dryRun) {
        return inTurn(() -> applyByName(Parsed.ofRequest(text), dryRun));
    }

    private ApplyResult applyByName(Parsed parsed, boolean dryRun) {
        return pipelines.exclusively("named " + parsed.document().name(), () -> {
            List<String> namesakes = store.all().stream()
                    .filter(pipeline -> pipeline.name().equals(parsed.document().name()))
                    .map(Pipeline::id)
                    .toList();
            if (namesakes.size() > 1) {
                throw parsed.root()
                        .at("name")
                        .locate(new Problem(
                                Problem.Code.CONFLICT,
                                namesakes.size() + " pipelines have this name: " + String.join(", ", namesakes) + ".",
                                "Rename one, or say with ?pipelineId= which is meant."));
            }
            return namesakes.isEmpty()
                    ? apply(WholePipelines.newId(id -> store.find(id).isPresent()), true, parsed, dryRun)
                    : apply(namesakes.get(0), false, parsed, dryRun);
        });
    }

    /** To that pipeline, which takes the document's name. */
    public ApplyResult applyTo(String pipelineId, String text, boolean dryRun) {
        return inTurn(() -> apply(pipelineId, false, Parsed.ofRequest(text), dryRun));
    }

    public String export(String pipelineId, Format format, Secrets secrets) {
        Pipeline pipeline = store.get(pipelineId);
        JsonNode tree = PipelineDocument.GRAMMAR.write(new Exporter(applier.current(pipelineId))
                .document(
                        documents.of(pipelineId).applied(),
                        arrangements.read(pipeline),
                        secrets == Secrets.ENCRYPTED
                                ? ciphers::encrypt
                                : (purpose, secret) -> Given.literal(Secret.HIDDEN)));
        return format == Format.JSON ? Grammar.json(tree) : Grammar.yaml(tree);
    }

    private ApplyResult inTurn(Supplier<ApplyResult> work) {
        turns.acquireUninterruptibly();
        try {
            return work.get();
        } finally {
            turns.release();
        }
    }

    private ApplyResult apply(String pipelineId, boolean creates, Parsed parsed, boolean dryRun) {
        return pipelines.exclusively(pipelineId, () -> {
            files.requireEditable(pipelineId);
            Arrangement arrangement = creates ? Arrangement.NONE : arrangements.read(store.get(pipelineId));
            Applied last = documents.of(pipelineId).applied();
            Pipeline current = applier.current(pipelineId);
            Proposal proposal = proposer.propose(parsed, current, last, "");
            Pipeline outcome = proposal.outcome();
            ApplyResult result = new ApplyResult(
                    creates && dryRun ? "" : pipelineId,
                    outcome.name(),
                    creates,
                    !dryRun,
                    Differences.between(
                            new Differences.State(current, arrangement, last),
                            new Differences.State(outcome, proposal.arrangement(), proposal.applied())),
                    Copies.between(current, proposal.sweepingLeftovers(outcome)),
                    proposal.warnings());
            if (!dryRun) {
                documents.forgetDeleted();
                applier.commit(new Provenance(pipelineId, "", "", false), proposal);
            }
            return result;
        });
    }
}
