package io.millrace.service.document;

import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.service.PipelineEditor;
import io.millrace.service.document.text.DocumentMapper;
import io.millrace.service.document.text.ValueOrReference;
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
    private final PipelineEditor editor;
    private final OrchestrationService orchestrations;
    private final AppliedDocumentStore documents;
    private final DocumentPlanner planner;
    private final DocumentApplier applier;
    private final DocumentSecrets documentSecrets;
    /**
     * Only two documents are read at once. Aliases let a small text stand for a large document, so the limit on
     * requests does not bound the heap.
     */
    private final Semaphore permits = new Semaphore(2, true);

    DocumentService(
            PipelineStore store,
            PipelineFiles files,
            PipelineEditor editor,
            OrchestrationService orchestrations,
            AppliedDocumentStore documents,
            DocumentPlanner planner,
            DocumentApplier applier,
            DocumentSecrets documentSecrets) {
        this.store = store;
        this.files = files;
        this.editor = editor;
        this.orchestrations = orchestrations;
        this.documents = documents;
        this.planner = planner;
        this.applier = applier;
        this.documentSecrets = documentSecrets;
    }

    public enum Format {
        YAML,
        JSON
    }

    public enum Secrets {
        /** Each secret is written as {@link Secret#HIDDEN}, which keeps the stored one when it is applied. */
        OMIT,
        ENCRYPTED
    }

    /** Makes the pipeline of the document's name what it says, and creates it if there is none. */
    public ApplyResult apply(String text, boolean dryRun) {
        return withPermit(() -> applyByName(ParsedDocument.ofRequest(text), dryRun));
    }

    private ApplyResult applyByName(ParsedDocument parsed, boolean dryRun) {
        return editor.exclusively("named " + parsed.document().name(), () -> {
            List<String> sameName = store.all().stream()
                    .filter(pipeline -> pipeline.name().equals(parsed.document().name()))
                    .map(Pipeline::id)
                    .toList();
            if (sameName.size() > 1) {
                throw parsed.root()
                        .at("name")
                        .locate(new Problem(
                                Problem.Code.CONFLICT,
                                sameName.size() + " pipelines have this name: " + String.join(", ", sameName) + ".",
                                "Rename one, or say with ?pipelineId= which is meant."));
            }
            return sameName.isEmpty()
                    ? apply(Names.newId(id -> store.find(id).isPresent()), true, parsed, dryRun)
                    : apply(sameName.get(0), false, parsed, dryRun);
        });
    }

    /** Applies the document to the given pipeline, which takes the document's name. */
    public ApplyResult applyTo(String pipelineId, String text, boolean dryRun) {
        return withPermit(() -> apply(pipelineId, false, ParsedDocument.ofRequest(text), dryRun));
    }

    public String export(String pipelineId, Format format, Secrets secrets) {
        Pipeline pipeline = store.get(pipelineId);
        JsonNode tree = DocumentMapper.tree(new DocumentExporter(applier.current(pipelineId))
                .document(
                        documents.of(pipelineId).applied(),
                        orchestrations.read(pipeline),
                        secrets == Secrets.ENCRYPTED
                                ? documentSecrets::encrypt
                                : (purpose, secret) -> ValueOrReference.literal(Secret.HIDDEN)));
        return format == Format.JSON ? DocumentMapper.json(tree) : DocumentMapper.yaml(tree);
    }

    private ApplyResult withPermit(Supplier<ApplyResult> work) {
        permits.acquireUninterruptibly();
        try {
            return work.get();
        } finally {
            permits.release();
        }
    }

    private ApplyResult apply(String pipelineId, boolean creates, ParsedDocument parsed, boolean dryRun) {
        return editor.exclusively(pipelineId, () -> {
            files.requireEditable(pipelineId);
            OrchestrationSpec orchestration =
                    creates ? OrchestrationSpec.NONE : orchestrations.read(store.get(pipelineId));
            AppliedDocument last = documents.of(pipelineId).applied();
            Pipeline current = applier.current(pipelineId);
            DocumentPlan documentPlan = planner.plan(parsed, current, last, "");
            Pipeline outcome = documentPlan.outcome();
            ApplyResult result = new ApplyResult(
                    creates && dryRun ? "" : pipelineId,
                    outcome.name(),
                    creates,
                    !dryRun,
                    PipelineDiff.between(
                            new PipelineDiff.State(current, orchestration, last),
                            new PipelineDiff.State(outcome, documentPlan.orchestration(), documentPlan.applied())),
                    CopyForecast.between(current, documentPlan.sweepingLeftovers(outcome)),
                    documentPlan.warnings());
            if (!dryRun) {
                documents.forgetDeleted();
                applier.commit(new DocumentOrigin(pipelineId, "", "", false), documentPlan);
            }
            return result;
        });
    }
}
