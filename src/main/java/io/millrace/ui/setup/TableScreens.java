package io.millrace.ui.setup;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.inspect.RouteKeys;
import io.millrace.service.inspect.TableSurvey;
import io.millrace.service.orchestration.CommandService;
import io.millrace.service.orchestration.Selection;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.ContentSpec;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.RouteSpec;
import io.millrace.service.spec.TableSelector;
import io.millrace.service.validation.EntityDraft;
import io.millrace.ui.Flash;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The object browser, and the entities that it made and that wait to be shaped and started. */
@Controller
@RequestMapping({WizardFrame.WIZARD, WizardFrame.LATER})
class TableScreens {
    private final WizardFrames frames;
    private final TableSurvey survey;
    private final EntityService entities;
    private final CommandService commands;

    TableScreens(WizardFrames frames, TableSurvey survey, EntityService entities, CommandService commands) {
        this.frames = frames;
        this.survey = survey;
        this.entities = entities;
        this.commands = commands;
    }

    /** @param scope blank for each table's schema */
    record TableChoice(List<String> tables, List<String> targets, String scope) {}

    record Listing(List<TableRow> rows, @Nullable Problem problem) {}

    record Waiting(String id, String name, List<String> keys) {}

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/tables")
    ModelAndView tables(@PathVariable String pipelineId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        return frame.show(
                        "tables",
                        AgentCard.all(frame.existing()).stream()
                                .filter(card -> !card.source())
                                .toList())
                .addObject("waiting", unstarted(frame.existing()).size());
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/tables/list")
    ModelAndView listTables(@PathVariable String pipelineId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        try {
            return frame.show(
                    "table-list", new Listing(TableRow.all(frame.existing(), survey.all(frame.existing())), null));
        } catch (ProblemException failure) {
            return frame.show("table-list", new Listing(List.of(), failure.problem()));
        }
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/tables")
    ModelAndView addTables(
            @RequestBody TableChoice form,
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "true") boolean start,
            HttpServletResponse response) {
        return FormResult.of(response, () -> {
            WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
            List<Entity> added = entities.save(pipelineId, drafts(form)).entities();
            AuditNote.about("entities: " + added.stream().map(Entity::name).collect(Collectors.joining(", ")));
            return start
                    ? start(
                            frame,
                            frame.wizard()
                                    ? unstarted(
                                            frames.of(pipelineId, frame.step()).existing())
                                    : added,
                            response)
                    : frame.base() + "/shape";
        });
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/shape")
    ModelAndView shape(@PathVariable String pipelineId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        Pipeline pipeline = frame.existing();
        return frame.show(
                "shape",
                unstarted(pipeline).stream()
                        .map(entity -> new Waiting(
                                entity.id(),
                                entity.name(),
                                entity.routes().stream()
                                        .flatMap(route -> RouteKeys.examples(pipeline, entity, route).stream())
                                        .toList()))
                        .toList());
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/shape/{entityId}/remove")
    String removeUnstartedEntity(@PathVariable String pipelineId, @PathVariable String entityId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        if (!WizardFrame.isUnstarted(EntityService.find(frame.existing(), entityId))) {
            throw Refusal.conflict(
                    "This entity has been started meanwhile.", "If it is to go, delete it on the pipeline's page.");
        }
        entities.delete(pipelineId, List.of(entityId));
        return "redirect:" + frame.base() + "/shape";
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/begin")
    String startNewEntities(@PathVariable String pipelineId, HttpServletResponse response) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        return "redirect:" + start(frame, unstarted(frame.existing()), response);
    }

    private String start(WizardFrame frame, List<Entity> chosen, HttpServletResponse response) {
        if (!chosen.isEmpty()) {
            commands.send(frame.existing().id(), new Command.Start(), Selection.of(chosen));
        }
        if (frame.wizard()) {
            return frame.pathOf(WizardFrame.Step.LIVE);
        }
        Flash.success(
                response, "Started " + (chosen.size() == 1 ? chosen.get(0).name() : chosen.size() + " tables") + ".");
        return frame.base();
    }

    private static List<EntityDraft> drafts(TableChoice form) {
        if (form.tables().isEmpty() || form.targets().isEmpty()) {
            throw Refusal.invalid(
                    "No " + (form.tables().isEmpty() ? "table" : "target") + " is selected.", "Tick at least one.");
        }
        Pipeline.checkEntityCount(form.tables().size());
        RouteSpec route = new RouteSpec(
                form.targets(),
                FormValues.optional(form.scope().strip()),
                null,
                null,
                ColumnSpec.ALL,
                ContentSpec.NONE,
                null,
                Map.of());
        // The short form would replace an entity that someone has made of that table since the list was shown.
        return form.tables().stream()
                .map(table -> new EntityDraft(
                        EntityDraft.Form.LONG,
                        EntitySpec.of(
                                TableSelector.written(TableSelector.parse(table).name()),
                                "",
                                "",
                                false,
                                List.of(route))))
                .toList();
    }

    private static List<Entity> unstarted(Pipeline pipeline) {
        return pipeline.entities().stream().filter(WizardFrame::isUnstarted).toList();
    }
}
