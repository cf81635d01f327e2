package io.millrace.service.document;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.service.PipelineAssembler;
import io.millrace.service.document.text.DocumentMapper;
import io.millrace.service.document.text.Given;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.service.orchestration.OrchestrationSpec;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.springframework.stereotype.Service;
import tools.jackson.databind.JsonNode;

/** Applies and exports whole pipelines. A refusal names the line and the field, and changes nothing. */
@Service
public final class DocumentService {
    private final PipelineStore store;
    private final PipelineFiles files;
    private final PipelineAssembler pipelines;
    private final OrchestrationService arrangements;
    private final AppliedDocumentStore documents;
    private final DocumentPlanner proposer;
    private final DocumentApplier applier;
    private final DocumentSecrets ciphers;
    /** Through aliases a small text can stand for a large document, so the size of a request does not bound its heap. */
    private final Semaphore turns = new Semaphore(2, true);

    DocumentService(
            PipelineStore store,
            PipelineFiles files,
            PipelineAssembler pipelines,
            OrchestrationService arrangements,
            AppliedDocumentStore documents,
            DocumentPlanner proposer,
            DocumentApplier applier,
            DocumentSecrets ciphers) {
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

    /** Makes the pipeline of the document's name what it says, and creates it if there is none. */
    public ApplyResult apply(String text, boolean dryRun) {
        return inTurn(() -> applyByName(ParsedDocument.ofRequest(text), dryRun));
    }

    private ApplyResult applyByName(ParsedDocument parsed, boolean dryRun) {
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
                    ? apply(PipelineAssembler.newId(id -> store.find(id).isPresent()), true, parsed, dryRun)
                    : apply(namesakes.get(0), false, parsed, dryRun);
        });
    }

    /** To that pipeline, which takes the document's name. */
    public ApplyResult applyTo(String pipelineId, String text, boolean dryRun) {
        return inTurn(() -> apply(pipelineId, false, ParsedDocument.ofRequest(text), dryRun));
    }

    public String export(String pipelineId, Format format, Secrets secrets) {
        Pipeline pipeline = store.get(pipelineId);
        JsonNode tree = DocumentMapper.tree(new DocumentExporter(applier.current(pipelineId))
                .document(
                        documents.of(pipelineId).applied(),
                        arrangements.read(pipeline),
                        secrets == Secrets.ENCRYPTED
                                ? ciphers::encrypt
                                : (purpose, secret) -> Given.literal(Secret.HIDDEN)));
        return format == Format.JSON ? DocumentMapper.json(tree) : DocumentMapper.yaml(tree);
    }

    private ApplyResult inTurn(Supplier<ApplyResult> work) {
        turns.acquireUninterruptibly();
        try {
            return work.get();
        } finally {
            turns.release();
        }
    }

    private ApplyResult apply(String pipelineId, boolean creates, ParsedDocument parsed, boolean dryRun) {
        return pipelines.exclusively(pipelineId, () -> {
            files.requireEditable(pipelineId);
            OrchestrationSpec arrangement = creates ? OrchestrationSpec.NONE : arrangements.read(store.get(pipelineId));
            AppliedDocument last = documents.of(pipelineId).applied();
            Pipeline current = applier.current(pipelineId);
            DocumentPlan proposal = proposer.propose(parsed, current, last, "");
            Pipeline outcome = proposal.outcome();
            ApplyResult result = new ApplyResult(
                    creates && dryRun ? "" : pipelineId,
                    outcome.name(),
                    creates,
                    !dryRun,
                    PipelineDiff.between(
                            new PipelineDiff.State(current, arrangement, last),
                            new PipelineDiff.State(outcome, proposal.arrangement(), proposal.applied())),
                    CopyForecast.between(current, proposal.sweepingLeftovers(outcome)),
                    proposal.warnings());
            if (!dryRun) {
                documents.forgetDeleted();
                applier.commit(new DocumentOrigin(pipelineId, "", "", false), proposal);
            }
            return result;
        });
    }
}
