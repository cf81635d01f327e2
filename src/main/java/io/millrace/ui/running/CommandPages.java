package io.millrace.ui.running;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.PipelineService;
import io.millrace.service.SnapshotWritersSetter;
import io.millrace.service.SyncCommands;
import io.millrace.service.orchestration.Dispatcher;
import io.millrace.service.orchestration.VerificationService;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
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
 * Commands for the entities that are ticked or, if none is, for all that the search finds. Those that can remove
 * something take only the entities that their dialog has named.
 */
@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/commands")
class CommandPages {
    private final PipelineService pipelines;
    private final PipelineViews situations;
    private final SyncCommands commands;
    private final SnapshotWritersSetter copyWriters;
    private final VerificationService verifications;
    private final EntityService entities;
    private final Dispatcher dispatcher;

    CommandPages(
            PipelineService pipelines,
            PipelineViews situations,
            SyncCommands commands,
            SnapshotWritersSetter copyWriters,
            VerificationService verifications,
            EntityService entities,
            Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
        this.pipelines = pipelines;
        this.situations = situations;
        this.commands = commands;
        this.copyWriters = copyWriters;
        this.verifications = verifications;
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
                        situations.of(pipeline).origin() != null));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/start")
    ResponseEntity<Void> start(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") Set<String> entity,
            EntityFilter filter,
            HttpServletResponse response) {
        List<Entity> chosen = chosen(pipelines.get(pipelineId), entity, filter);
        return send(
                pipelineId,
                chosen,
                desiredState -> desiredState.start(null, WriteMethod.AUTOMATIC),
                "Starting ",
                response);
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
                DesiredState::stop,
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
        dispatcher.refuseInMaintenance(pipelineId);
        AuditNote.about(method == WriteMethod.REPLACE ? "replace" : "keep and merge");
        if (writers != null) {
            copyWriters.set(pipelineId, ids(chosen), writers);
        }
        return send(pipelineId, chosen, desiredState -> desiredState.copyOnce(method), "Copying ", response);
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
                desiredState -> desiredState.redo(withCopy, WriteMethod.AUTOMATIC),
                "Redoing ",
                response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/verify")
    ResponseEntity<Void> verify(
            @PathVariable String pipelineId,
            @RequestParam Set<String> entity,
            @RequestParam(defaultValue = "0") long rowsPerSecond) {
        return compare(pipelineId, entity, false, rowsPerSecond);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/repair")
    ResponseEntity<Void> repair(
            @PathVariable String pipelineId,
            @RequestParam Set<String> entity,
            @RequestParam(defaultValue = "0") long rowsPerSecond) {
        return compare(pipelineId, entity, true, rowsPerSecond);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/delete")
    ResponseEntity<Void> deleteEntities(
            @PathVariable String pipelineId, @RequestParam Set<String> entity, HttpServletResponse response) {
        List<Entity> chosen = named(pipelines.get(pipelineId), entity);
        entities.delete(pipelineId, ids(chosen));
        Flash.success(response, "Deleted " + Confirmation.subject(chosen) + ". The data stays in Redis.");
        return Htmx.redirect("/ui/pipelines/" + pipelineId);
    }

    private ResponseEntity<Void> compare(String pipelineId, Set<String> entity, boolean repair, long rowsPerSecond) {
        if (rowsPerSecond < 0) {
            throw Refusal.invalid("The rate is negative.", "Give a positive number, or leave it empty for no limit.");
        }
        dispatcher.refuseInMaintenance(pipelineId);
        verifications.start(pipelineId, ids(named(pipelines.get(pipelineId), entity)), repair, rowsPerSecond);
        return Htmx.redirect("/ui/pipelines/" + pipelineId + "/verify");
    }

    private ResponseEntity<Void> send(
            String pipelineId,
            List<Entity> chosen,
            UnaryOperator<DesiredState> command,
            String verb,
            HttpServletResponse response) {
        AuditNote.about(Confirmation.subject(chosen));
        commands.send(pipelineId, ids(chosen), command);
        Flash.toast(response, verb + Confirmation.subject(chosen) + ".");
        return ResponseEntity.noContent().header("HX-Trigger", "refresh").build();
    }

    private List<Entity> chosen(Pipeline pipeline, Set<String> ticked, EntityFilter filter) {
        return ticked.isEmpty()
                ? some(filter.apply(situations.of(pipeline).entities()).stream()
                        .map(EntityState::entity)
                        .toList())
                : named(pipeline, ticked);
    }

    private static List<Entity> named(Pipeline pipeline, Set<String> ids) {
        return some(pipeline.entities().stream()
                .filter(entity -> ids.contains(entity.id()))
                .toList());
    }

    /** To the services, no entity would mean all of them. */
    private static List<Entity> some(List<Entity> chosen) {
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
