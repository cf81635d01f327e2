package io.millrace.service.document;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.service.PipelineAssembler;
import io.millrace.service.PipelineService;
import io.millrace.service.document.text.DocumentMapper;
import io.millrace.service.document.text.Given;
import io.millrace.service.document.text.Spot;
import io.millrace.store.PipelineStore;
import io.millrace.store.Vault;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.stereotype.Service;
import org.springframework.util.function.SingletonSupplier;

/** What files do to their pipelines. Each step looks again under the lock, since every replica may take it. */
@Service
public final class FileDocuments {
    private final PipelineStore store;
    private final PipelineAssembler wholes;
    private final PipelineService pipelines;
    private final AppliedDocumentStore documents;
    private final DocumentPlanner proposer;
    private final DocumentApplier applier;
    private final Notifier notifier;
    /** Digests are stored, and a document may hold a password that could be guessed from a plain one. */
    private final Supplier<Secret> pepper;

    FileDocuments(
            PipelineStore store,
            PipelineAssembler wholes,
            PipelineService pipelines,
            AppliedDocumentStore documents,
            DocumentPlanner proposer,
            DocumentApplier applier,
            Notifier notifier,
            Vault vault) {
        this.store = store;
        this.wholes = wholes;
        this.pipelines = pipelines;
        this.documents = documents;
        this.proposer = proposer;
        this.applier = applier;
        this.notifier = notifier;
        pepper = SingletonSupplier.of(() -> vault.installationSecret("document-digests"));
    }

    /** The same on every service, so that one with an empty store finds the pipeline's slot and checkpoints. */
    public static String idOf(String name) {
        return Digests.id("pipeline", name);
    }

    /** The files' pipelines, by id. */
    public Map<String, DocumentOrigin> stored() {
        return documents.ofFiles();
    }

    public Optional<String> nameOf(String pipelineId) {
        return store.find(pipelineId).map(Pipeline::name);
    }

    public Version read(Spot root, Path file) {
        ParsedDocument parsed = ParsedDocument.read(root, file);
        String written = DocumentMapper.tree(parsed.document()).toString();
        return new Version(parsed, Digests.of(pepper.get().reveal(), written), pepper.get());
    }

    public void apply(Version version) {
        ParsedDocument parsed = version.parsed;
        String id = idOf(parsed.document().name());
        DocumentOrigin provenance = new DocumentOrigin(id, String.valueOf(parsed.file()), version.fingerprint(), false);
        locked(id, row -> {
            boolean exists = store.find(id).isPresent();
            if (exists && row.provenance().equals(provenance)) {
                return;
            }
            refuseIfTaken(parsed, exists, row.provenance());
            AppliedDocument last = exists ? row.applied() : AppliedDocument.NONE;
            DocumentPlan proposal = proposer.propose(parsed, applier.current(id), last, version.digest);
            applier.commit(provenance, proposal);
            boolean hasOnlyMoved =
                    !row.provenance().gone() && row.provenance().fingerprint().equals(provenance.fingerprint());
            if (!hasOnlyMoved) {
                tell(id, Notifier.Level.INFO, "The file " + parsed.file() + " was applied.");
            }
            if (!proposal.warnings().isEmpty()) {
                tell(
                        id,
                        Notifier.Level.WARNING,
                        "File " + parsed.file() + ": " + String.join(" ", proposal.warnings()));
            }
        });
    }

    /** Holds and flags a pipeline that no file has any more. */
    public void markGone(String pipelineId) {
        locked(pipelineId, row -> {
            DocumentOrigin was = row.provenance();
            if (was.gone() || store.find(pipelineId).isEmpty()) {
                return;
            }
            applier.holdAsGone(row);
            tell(pipelineId, Notifier.Level.WARNING, gone(was).toString());
        });
    }

    public void prune(String pipelineId) {
        locked(pipelineId, row -> {
            Optional<String> name = nameOf(pipelineId);
            if (row.provenance().gone() && name.isPresent()) {
                pipelines.delete(pipelineId);
                tell(
                        pipelineId,
                        Notifier.Level.WARNING,
                        "The pipeline '" + name.get() + "' was deleted, as its file is gone. Its data stays in Redis.");
            }
        });
    }

    public static Problem gone(DocumentOrigin provenance) {
        return new Problem(
                Problem.Code.NOT_FOUND,
                "The pipeline is held: it was in " + provenance.file() + ", and no file has it now.",
                "Put it back in a file that MILLRACE_PIPELINE_FILES names, or delete the pipeline.");
    }

    /** To take it over would leave it with ids that a rebuilt service could not find. */
    private void refuseIfTaken(ParsedDocument parsed, boolean exists, DocumentOrigin known) {
        boolean taken = exists
                ? known.file().isEmpty()
                : store.all().stream()
                        .anyMatch(other -> other.name().equals(parsed.document().name()));
        if (taken) {
            throw parsed.root()
                    .at("name")
                    .locate(new Problem(
                            Problem.Code.CONFLICT,
                            "A pipeline that was made through the API or the UI has this name.",
                            "Delete that pipeline, or choose another name."));
        }
    }

    private void locked(String pipelineId, Consumer<AppliedDocumentStore.Row> work) {
        wholes.exclusively(pipelineId, () -> {
            work.accept(documents.of(pipelineId));
            return true;
        });
    }

    private void tell(String pipelineId, Notifier.Level level, String message) {
        notifier.send(level, Notifier.Subject.ofPipeline(pipelineId), message);
    }

    /** What a file said when it was read. */
    public static final class Version {
        private final ParsedDocument parsed;
        private final String digest;
        private final Secret pepper;

        private Version(ParsedDocument parsed, String digest, Secret pepper) {
            this.pepper = pepper;
            this.parsed = parsed;
            this.digest = digest;
        }

        /** With the values that its references have now. */
        public Version resolving(BiFunction<Given, Spot, Secret> resolver) {
            return new Version(parsed.resolving(resolver), digest, pepper);
        }

        /** Comments and layout do not count. */
        public String fingerprint() {
            return Digests.of(Stream.concat(Stream.of(pepper, new Secret(digest)), parsed.referred().values().stream())
                    .map(Secret::reveal)
                    .toArray(String[]::new));
        }
    }
}
