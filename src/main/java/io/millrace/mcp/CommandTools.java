package io.millrace.mcp;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.security.Actor;
import io.millrace.security.Audit;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.millrace.service.SyncCommands;
import io.millrace.service.document.ApplyResult;
import io.millrace.service.document.DocumentService;
import io.millrace.service.orchestration.Dispatcher;
import io.millrace.service.orchestration.VerificationService;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/** The tools that define and run pipelines. */
@Component
final class CommandTools {
    private final PipelineNames names;
    private final DocumentService documents;
    private final SyncCommands commands;
    private final Dispatcher dispatcher;
    private final VerificationService verifications;
    private final Audit audit;

    CommandTools(
            PipelineNames names,
            DocumentService documents,
            SyncCommands commands,
            Dispatcher dispatcher,
            VerificationService verifications,
            Audit audit) {
        this.names = names;
        this.documents = documents;
        this.commands = commands;
        this.dispatcher = dispatcher;
        this.verifications = verifications;
        this.audit = audit;
    }

    List<Tool<?>> all() {
        return List.of(
                new Tool<>("export", Permission.VIEW, ExportRequest.class, this::export),
                new Tool<>("apply", Permission.MANAGE, ApplyRequest.class, this::apply),
                new Tool<>(
                        "start",
                        Permission.MANAGE,
                        Selection.class,
                        asked -> send(
                                "Start",
                                asked,
                                desiredState -> desiredState.start(null, DesiredState.WriteMethod.AUTOMATIC))),
                new Tool<>(
                        "hold", Permission.MANAGE, Selection.class, asked -> send("Hold", asked, DesiredState::stop)),
                new Tool<>("verify", Permission.MANAGE, VerifyRequest.class, this::verify));
    }

    private String export(ExportRequest asked) {
        return documents.export(
                names.find(asked.pipeline()).id(), DocumentService.Format.YAML, DocumentService.Secrets.OMIT);
    }

    private ApplyResult apply(ApplyRequest asked) {
        if (asked.dryRun()) {
            return documents.apply(asked.document(), true);
        }
        ApplyResult result = null;
        try {
            result = documents.apply(asked.document(), false);
            return result;
        } finally {
            record("Apply", result == null ? "" : result.pipelineId(), "", result != null);
        }
    }

    private Accepted send(String action, Selection asked, UnaryOperator<DesiredState> command) {
        return audited(action, asked, pipelineId -> new Accepted(commands.send(pipelineId, asked.entities(), command)));
    }

    private Started verify(VerifyRequest asked) {
        return audited(
                asked.repair() ? "Repair" : "Verify", new Selection(asked.pipeline(), asked.entities()), pipelineId -> {
                    dispatcher.refuseInMaintenance(pipelineId);
                    return new Started(verifications.start(
                            pipelineId, commands.choose(pipelineId, asked.entities()), asked.repair(), 0));
                });
    }

    private <T> T audited(String action, Selection selection, Function<String, T> work) {
        String pipelineId = names.find(selection.pipeline()).id();
        T result = null;
        try {
            result = work.apply(pipelineId);
            return result;
        } finally {
            record(action, pipelineId, String.join(", ", selection.entities()), result != null);
        }
    }

    private void record(String action, String pipelineId, String subject, boolean done) {
        Actor actor = Actor.of(Caller.current().orElseThrow(), Actor.Channel.MCP);
        audit.record(actor, action, pipelineId, subject, done ? Audit.Outcome.DONE : Audit.Outcome.FAILED);
    }

    record ExportRequest(String pipeline) {}

    record ApplyRequest(String document, boolean dryRun) {}

    record Selection(String pipeline, List<String> entities) {}

    record VerifyRequest(String pipeline, List<String> entities, boolean repair) {}

    record Accepted(int entities) {}

    record Started(String verificationId) {}
}
