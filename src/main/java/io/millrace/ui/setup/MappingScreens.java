package io.millrace.ui.setup;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.problem.ProblemException;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.RouteEditor;
import io.millrace.service.inspect.Preview;
import io.millrace.service.inspect.PreviewService;
import io.millrace.service.inspect.TableSurvey;
import io.millrace.service.spec.TableSelector;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The editor of an entity: field mapping, key, filter, computed values, outputs and settings, beside a preview. */
@Controller
@RequestMapping({WizardFrame.WIZARD, WizardFrame.LATER})
class MappingScreens {
    private static final int ROWS_IN_A_PREVIEW = 3;

    private final WizardFrames frames;
    private final TableSurvey survey;
    private final RouteEditor routeEditor;
    private final PreviewService previews;

    MappingScreens(WizardFrames frames, TableSurvey survey, RouteEditor routeEditor, PreviewService previews) {
        this.frames = frames;
        this.survey = survey;
        this.routeEditor = routeEditor;
        this.previews = previews;
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/entities/{entityId}/edit")
    ModelAndView editEntity(
            @PathVariable String pipelineId,
            @PathVariable String entityId,
            @RequestParam(defaultValue = "") String target) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        Entity entity = EntityService.find(frame.existing(), entityId);
        return frame.at(frame.wizard() ? WizardFrame.Step.TABLES : WizardFrame.Step.LIVE)
                .show("mapping", MappingPage.of(frame, entity, target, survey.one(frame.existing(), entity.table())));
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/mapping")
    ModelAndView newEntity(
            @PathVariable String pipelineId,
            @RequestParam String table,
            @RequestParam(defaultValue = "") String target) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        return frame.show(
                "mapping",
                MappingPage.ofNew(
                        frame,
                        target,
                        survey.one(frame.existing(), TableSelector.parse(table).name())));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/mapping")
    ModelAndView saveEntity(
            @RequestBody MappingForm form,
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return FormResult.of(response, () -> {
            AuditNote.about("entity: " + form.name());
            Entity saved = routeEditor.save(pipelineId, form.toRevision(), agreed);
            Flash.success(response, "Saved " + saved.name() + ".");
            return MappingPage.pageOf(frames.of(pipelineId, WizardFrame.Step.TABLES), saved);
        });
    }

    @RequiresPermission(Permission.READ_ROWS)
    @PostMapping("/mapping/preview")
    ModelAndView preview(@RequestBody MappingForm form, @PathVariable String pipelineId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        List<String> keys = List.of();
        try {
            keys = form.keyExamples(frame.existing().agent(form.target()));
            Preview preview =
                    previews.preview(pipelineId, form.toRevision().toDraft(frame.existing()), ROWS_IN_A_PREVIEW);
            return frame.show("preview", PreviewPane.of(keys, preview.targets().get(0)));
        } catch (ProblemException refusal) {
            return frame.show("preview", new PreviewPane(keys, List.of(), refusal.problem()));
        }
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/mapping/remove")
    ResponseEntity<Void> removeRoute(
            @RequestBody MappingForm form, @PathVariable String pipelineId, HttpServletResponse response) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TABLES);
        Entity entity = EntityService.find(frame.existing(), form.entity());
        AuditNote.about("entity: " + entity.name());
        routeEditor.removeRoute(pipelineId, entity.id(), form.target());
        Flash.success(response, entity.name() + " no longer goes to that target.");
        return Htmx.redirect(MappingPage.pageOf(frame, entity));
    }
}
