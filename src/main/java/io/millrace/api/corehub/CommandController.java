package io.millrace.api.corehub;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Intent.WriteMethod;
import io.millrace.pipeline.Refusal;
import io.millrace.security.Needs;
import io.millrace.security.Permission;
import io.millrace.sync.control.SyncCommands;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
    private static final String EMPTY_BODY = "{}";

    private final SyncCommands commands;

    CommandController(SyncCommands commands) {
        this.commands = commands;
    }

    @Operation(summary = "Go on where it stopped; what was never copied is copied first")
    @TakesEntities
    @Needs(Permission.MANAGE)
    @PostMapping("/start")
    ResponseEntity<String> start(
            @PathVariable String pipelineId,
            @RequestParam @Nullable Boolean withSnapshot,
            @RequestParam(defaultValue = "") String snapshotWriteMethod,
            HttpServletRequest request)
            throws IOException {
        WriteMethod method = writeMethod(snapshotWriteMethod);
        return send(pipelineId, request, intent -> intent.start(withSnapshot, method));
    }

    @Operation(summary = "Hold; changes wait in the journal")
    @TakesEntities
    @Needs(Permission.MANAGE)
    @PostMapping("/stop")
    ResponseEntity<String> stop(@PathVariable String pipelineId, HttpServletRequest request) throws IOException {
        return send(pipelineId, request, Intent::stop);
    }

    @Operation(summary = "Forget the position, and copy again or follow from now")
    @TakesEntities
    @Needs(Permission.MANAGE)
    @PostMapping("/redo")
    ResponseEntity<String> redo(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "true") boolean withSnapshot,
            @RequestParam(defaultValue = "") String snapshotWriteMethod,
            HttpServletRequest request)
            throws IOException {
        WriteMethod method = writeMethod(snapshotWriteMethod);
        return send(pipelineId, request, intent -> intent.redo(withSnapshot, method));
    }

    @Operation(summary = "Copy, then hold")
    @TakesEntities
    @Needs(Permission.MANAGE)
    @PostMapping("/one-time-snapshot")
    ResponseEntity<String> copyOnce(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String snapshotWriteMethod,
            HttpServletRequest request)
            throws IOException {
        WriteMethod method = writeMethod(snapshotWriteMethod);
        return send(pipelineId, request, intent -> intent.copyOnce(method));
    }

    private ResponseEntity<String> send(String pipelineId, HttpServletRequest request, UnaryOperator<Intent> command)
            throws IOException {
        int reached = commands.send(pipelineId, entities(request, PARAMETERS), command);
        return Wire.text(
                HttpStatus.ACCEPTED, "Command accepted for " + reached + (reached == 1 ? " entity" : " entities"));
    }

    /** Naming no entity means all of them, so an attempt to name one in any other way must not pass unnoticed. */
    static List<String> entities(HttpServletRequest request, List<String> known) throws IOException {
        Map<String, String[]> parameters = request.getParameterMap();
        String body = new String(request.getInputStream().readNBytes(16), UTF_8).strip();
        if (!body.isEmpty() && !body.equals(EMPTY_BODY)) {
            throw Refusal.invalid("A command takes no body.", "Name entities in the query: ?entity=<id or name>.");
        }
        List<String> entities = new ArrayList<>();
        parameters.forEach((name, values) -> {
            if (!known.contains(name) && !name.equals(EMPTY_BODY)) {
                throw Refusal.invalid(
                        "A command has no parameter " + Refusal.quote(name) + ".", Refusal.suggest(name, known));
            }
            for (String value : values) {
                switch (name) {
                    case "entity" -> entities.add(value);
                    case "entitiesId" -> entities.addAll(List.of(value.split(",", -1)));
                    case "groupId" -> Wire.requireDefaultGroup(value);
                    default -> {}
                }
            }
        });
        return entities;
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
    @interface TakesEntities {}
}
