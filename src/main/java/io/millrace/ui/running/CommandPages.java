package io.millrace.ui.running;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.CommandService;
import io.millrace.service.orchestration.Selection;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/**
 * Sends commands for the ticked entities or, if none is ticked, for all that the search finds. A command that can
 * remove data takes only the entities that its dialog has named.
 */
@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/commands")
class CommandPages {
    private final PipelineService pipelines;
    private final PipelineStates states;
    private final CommandService commands;
    private final EntityService entities;

    CommandPages(PipelineService pipelines, PipelineStates states, CommandService commands, EntityService entities) {
        this.pipelines = pipelines;
        this.states = states;
        this.commands = commands;
        this.entities = entities;
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/ask")
    ModelAndView ask(
            @PathVariable String pipelineId,
            @RequestParam Dialog dialog,
            @RequestParam(defaultValue = "") Set<String> entity,
            EntityFilter filter) {
        Pipeline pipeline = pipelines.get(pipelineId);
        return new ModelAndView(
                "running/dialogs :: " + dialog.name().toLowerCase(Locale.ROOT) + "-dialog",
                "question",
                Confirmation.of(
                        pipeline,
                        chosen(pipeline, entity, filter),
                        states.of(pipeline).origin() != null));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/start")
    ResponseEntity<Void> start(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") Set<String> entity,
            EntityFilter filter,
            HttpServletResponse response) {
        List<Entity> chosen = chosen(pipelines.get(pipelineId), entity, filter);
        return send(pipelineId, chosen, new Command.Start(), "Starting ", response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/hold")
    ResponseEntity<Void> hold(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") Set<String> entity,
            EntityFilter filter,
            HttpServletResponse response) {
        return send(
                pipelineId,
                chosen(pipelines.get(pipelineId), entity, filter),
                new Command.Hold(),
                "Holding ",
                response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/copy")
    ResponseEntity<Void> copyOnly(
            @PathVariable String pipelineId,
            @RequestParam Set<String> entity,
            @RequestParam WriteMethod method,
            @RequestParam @Nullable Long writers,
            HttpServletResponse response) {
        List<Entity> chosen = named(pipelines.get(pipelineId), entity);

        AuditNote.about(method == WriteMethod.REPLACE ? "replace" : "keep and merge");
        if (writers != null) {
            commands.refuseInMaintenance(pipelineId);
            entities.setSnapshotWriters(pipelineId, ids(chosen), writers);
        }
        return send(pipelineId, chosen, new Command.CopyOnce(method), "Copying ", response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/redo")
    ResponseEntity<Void> redo(
            @PathVariable String pipelineId,
            @RequestParam Set<String> entity,
            @RequestParam boolean withCopy,
            HttpServletResponse response) {
        return send(
                pipelineId,
                named(pipelines.get(pipelineId), entity),
                new Command.Redo(withCopy, WriteMethod.AUTOMATIC),
                "Redoing ",
                response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/verify")
    ResponseEntity<Void> verify(
            @PathVariable String pipelineId,
            @RequestParam Set<String> entity,
            @RequestParam(defaultValue = "0") long rowsPerSecond) {
        return compare(pipelineId, entity, new Command.Verify(false, rowsPerSecond));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/repair")
    ResponseEntity<Void> repair(
            @PathVariable String pipelineId,
            @RequestParam Set<String> entity,
            @RequestParam(defaultValue = "0") long rowsPerSecond) {
        return compare(pipelineId, entity, new Command.Verify(true, rowsPerSecond));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/delete")
    ResponseEntity<Void> deleteEntities(
            @PathVariable String pipelineId, @RequestParam Set<String> entity, HttpServletResponse response) {
        List<Entity> chosen = named(pipelines.get(pipelineId), entity);
        entities.delete(pipelineId, ids(chosen));
        return Flash.redirect(
                "/ui/pipelines/" + pipelineId,
                "Deleted " + Confirmation.subject(chosen) + ". The data stays in Redis.",
                response);
    }

    private ResponseEntity<Void> compare(String pipelineId, Set<String> entity, Command.Verify command) {
        commands.send(pipelineId, command, Selection.of(named(pipelines.get(pipelineId), entity)));
        return Htmx.redirect("/ui/pipelines/" + pipelineId + "/verify");
    }

    private ResponseEntity<Void> send(
            String pipelineId, List<Entity> chosen, Command command, String verb, HttpServletResponse response) {
        AuditNote.about(Confirmation.subject(chosen));
        commands.send(pipelineId, command, Selection.of(chosen));
        Flash.toast(response, verb + Confirmation.subject(chosen) + ".");
        return ResponseEntity.noContent().header("HX-Trigger", "refresh").build();
    }

    private List<Entity> chosen(Pipeline pipeline, Set<String> ticked, EntityFilter filter) {
        return ticked.isEmpty()
                ? requireAny(filter.apply(states.of(pipeline).entities()).stream()
                        .map(EntityState::entity)
                        .toList())
                : named(pipeline, ticked);
    }

    private static List<Entity> named(Pipeline pipeline, Set<String> ids) {
        return requireAny(pipeline.entities().stream()
                .filter(entity -> ids.contains(entity.id()))
                .toList());
    }

    private static List<Entity> requireAny(List<Entity> chosen) {
        if (chosen.isEmpty()) {
            throw Refusal.invalid("No entity is chosen.", "Tick some, or widen the search.");
        }
        return chosen;
    }

    private static Set<String> ids(List<Entity> chosen) {
        return chosen.stream().map(Entity::id).collect(Collectors.toSet());
    }

    enum Dialog {
        COPY,
        REDO,
        VERIFY,
        REPAIR,
        DELETE
    }
}
