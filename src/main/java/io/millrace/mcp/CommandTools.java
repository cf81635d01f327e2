package io.millrace.mcp;

import io.millrace.mcp.ToolRunner.Tool;
import io.millrace.model.pipeline.Command;
import io.millrace.security.Actor;
import io.millrace.security.Audit;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.millrace.service.PipelineService;
import io.millrace.service.document.ApplyResult;
import io.millrace.service.document.DocumentService;
import io.millrace.service.orchestration.CommandService;
import io.millrace.service.orchestration.Selection;
import java.util.List;
import org.springframework.stereotype.Component;

/** The MCP tools that export, apply and command pipelines. */
@Component
final class CommandTools {
    private final PipelineService pipelines;
    private final DocumentService documents;
    private final CommandService commands;
    private final Audit audit;

    CommandTools(PipelineService pipelines, DocumentService documents, CommandService commands, Audit audit) {
        this.pipelines = pipelines;
        this.documents = documents;
        this.commands = commands;
        this.audit = audit;
    }

    List<Tool<?>> all() {
        return List.of(
                new Tool<>("export", Permission.VIEW, ExportRequest.class, this::export),
                new Tool<>("apply", Permission.MANAGE, ApplyRequest.class, this::apply),
                new Tool<>("start", Permission.MANAGE, CommandRequest.class, asked -> send(new Command.Start(), asked)),
                new Tool<>("hold", Permission.MANAGE, CommandRequest.class, asked -> send(new Command.Hold(), asked)),
                new Tool<>("verify", Permission.MANAGE, VerifyRequest.class, this::verify));
    }

    private String export(ExportRequest asked) {
        return documents.export(
                pipelines.getByIdOrName(asked.pipeline()).id(),
                DocumentService.Format.YAML,
                DocumentService.Secrets.OMIT);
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
            audit.record(
                    actor(),
                    "Apply",
                    result == null ? "" : result.pipelineId(),
                    "",
                    result == null ? Audit.Outcome.FAILED : Audit.Outcome.DONE);
        }
    }

    private Accepted send(Command command, CommandRequest asked) {
        return new Accepted(send(command, asked.pipeline(), asked.entities()).entities());
    }

    private Started verify(VerifyRequest asked) {
        Command command = new Command.Verify(asked.repair(), 0, asked.where());
        return new Started(send(command, asked.pipeline(), asked.entities()).verificationId());
    }

    private CommandService.Receipt send(Command command, String pipeline, List<String> entities) {
        return commands.sendAs(
                actor(), pipelines.getByIdOrName(pipeline).id(), command, Selection.named(entities, List.of()));
    }

    private static Actor actor() {
        return Actor.of(Caller.current().orElseThrow(), Actor.Channel.MCP);
    }

    record ExportRequest(String pipeline) {}

    record ApplyRequest(String document, boolean dryRun) {}

    record CommandRequest(String pipeline, List<String> entities) {}

    record VerifyRequest(String pipeline, List<String> entities, boolean repair, String where) {}

    record Accepted(int entities) {}

    record Started(String verificationId) {}
}
