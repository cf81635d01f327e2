package io.millrace.api.corehub;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.problem.Refusal;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.SyncCommands;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.media.ArraySchema;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Commands")
@RestController
@ResponseStatus(HttpStatus.ACCEPTED)
@RequestMapping("/pipelines/{pipelineId}/commands/sync")
class CommandController {
    private static final List<String> PARAMETERS =
            List.of("entity", "entitiesId", "groupId", "withSnapshot", "snapshotWriteMethod");

    private final SyncCommands commands;
    private final CommandScope scope;

    CommandController(SyncCommands commands, CommandScope scope) {
        this.commands = commands;
        this.scope = scope;
    }

    @Operation(summary = "Go on where it stopped; what was never copied is copied first")
    @TakesEntities
    @RequiresPermission(Permission.MANAGE)
    @PostMapping({"/start", "/start-group"})
    ResponseEntity<String> start(
            @PathVariable String pipelineId,
            @RequestParam @Nullable Boolean withSnapshot,
            @RequestParam(defaultValue = "") String snapshotWriteMethod,
            HttpServletRequest request)
            throws IOException {
        WriteMethod method = writeMethod(snapshotWriteMethod);
        return send(pipelineId, request, desiredState -> desiredState.start(withSnapshot, method));
    }

    @Operation(summary = "Hold; changes wait in the journal")
    @TakesEntities
    @RequiresPermission(Permission.MANAGE)
    @PostMapping({"/stop", "/stop-group"})
    ResponseEntity<String> stop(@PathVariable String pipelineId, HttpServletRequest request) throws IOException {
        return send(pipelineId, request, DesiredState::stop);
    }

    @Operation(summary = "Forget the position, and copy again or follow from now")
    @TakesEntities
    @RequiresPermission(Permission.MANAGE)
    @PostMapping({"/redo", "/redo-group"})
    ResponseEntity<String> redo(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "true") boolean withSnapshot,
            @RequestParam(defaultValue = "") String snapshotWriteMethod,
            HttpServletRequest request)
            throws IOException {
        WriteMethod method = writeMethod(snapshotWriteMethod);
        return send(pipelineId, request, desiredState -> desiredState.redo(withSnapshot, method));
    }

    @Operation(summary = "Copy, then hold")
    @TakesEntities
    @RequiresPermission(Permission.MANAGE)
    @PostMapping({"/one-time-snapshot", "/one-time-snapshot-group"})
    ResponseEntity<String> copyOnce(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String snapshotWriteMethod,
            HttpServletRequest request)
            throws IOException {
        WriteMethod method = writeMethod(snapshotWriteMethod);
        return send(pipelineId, request, desiredState -> desiredState.copyOnce(method));
    }

    private ResponseEntity<String> send(
            String pipelineId, HttpServletRequest request, UnaryOperator<DesiredState> command) throws IOException {
        Set<String> entityIds = scope.entityIds(pipelineId, request, PARAMETERS);
        int reached = entityIds.isEmpty() ? 0 : commands.send(pipelineId, entityIds, command);
        return CoreHubFormat.text(
                HttpStatus.ACCEPTED, "Command accepted for " + reached + (reached == 1 ? " entity" : " entities"));
    }

    private static WriteMethod writeMethod(String name) {
        return switch (name.toUpperCase(Locale.ROOT)) {
            case "" -> WriteMethod.AUTOMATIC;
            case "UPSERT", "INSERT" -> WriteMethod.OVERWRITE;
            case "TRUNCATE_INSERT" -> WriteMethod.REPLACE;
            default ->
                throw Refusal.invalid(
                        "'snapshotWriteMethod' cannot be " + Refusal.quote(name) + ".",
                        "Use UPSERT, INSERT or TRUNCATE_INSERT, or leave it out.");
        };
    }

    /** Only for the document: Spring's binding would cut a name at its commas. */
    @Retention(RetentionPolicy.RUNTIME)
    @Parameter(
            name = "entity",
            in = ParameterIn.QUERY,
            description = "An id or a name; may repeat. Without it, the whole pipeline.",
            array = @ArraySchema(schema = @Schema(type = "string")))
    @Parameter(
            name = "groupId",
            in = ParameterIn.QUERY,
            description = "A group's id or name, in place of entities. The -group paths need it.",
            schema = @Schema(type = "string"))
    @interface TakesEntities {}
}
