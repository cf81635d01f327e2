package io.millrace.ui.setup;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.problem.ProblemException;
import io.millrace.security.AuditNote;
import io.millrace.security.Needs;
import io.millrace.security.Permission;
import io.millrace.service.Entities;
import io.millrace.service.Revisions;
import io.millrace.service.inspect.Preview;
import io.millrace.service.inspect.Previews;
import io.millrace.service.inspect.TableSurvey;
import io.millrace.service.validation.TableSelector;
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
@RequestMapping({Frame.WIZARD, Frame.LATER})
class MappingScreens {
    private static final int ROWS_IN_A_PREVIEW = 3;

    private final Frames frames;
    private final TableSurvey survey;
    private final Revisions revisions;
    private final Previews previews;

    MappingScreens(Frames frames, TableSurvey survey, Revisions revisions, Previews previews) {
        this.frames = frames;
        this.survey = survey;
        this.revisions = revisions;
        this.previews = previews;
    }

    @Needs(Permission.MANAGE)
    @GetMapping("/entities/{entityId}/edit")
    ModelAndView editEntity(
            @PathVariable String pipelineId,
            @PathVariable String entityId,
            @RequestParam(defaultValue = "") String target) {
        Frame frame = frames.of(pipelineId, Frame.Step.TABLES);
        Entity entity = Entities.find(frame.existing(), entityId);
        return frame.at(frame.wizard() ? Frame.Step.TABLES : Frame.Step.LIVE)
                .show("mapping", MappingPage.of(frame, entity, target, survey.one(frame.existing(), entity.table())));
    }

    @Needs(Permission.MANAGE)
    @GetMapping("/mapping")
    ModelAndView newEntity(
            @PathVariable String pipelineId,
            @RequestParam String table,
            @RequestParam(defaultValue = "") String target) {
        Frame frame = frames.of(pipelineId, Frame.Step.TABLES);
        return frame.show(
                "mapping",
                MappingPage.ofNew(
                        frame,
                        target,
                        survey.one(frame.existing(), TableSelector.parse(table).name())));
    }

    @Needs(Permission.MANAGE)
    @PostMapping("/mapping")
    ModelAndView saveEntity(
            @RequestBody MappingForm form,
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return Outcome.of(response, () -> {
            AuditNote.about("entity: " + form.name());
            Entity saved = revisions.save(pipelineId, form.toRevision(), agreed);
            Flash.success(response, "Saved " + saved.name() + ".");
            return MappingPage.pageOf(frames.of(pipelineId, Frame.Step.TABLES), saved);
        });
    }

    @Needs(Permission.READ_ROWS)
    @PostMapping("/mapping/preview")
    ModelAndView preview(@RequestBody MappingForm form, @PathVariable String pipelineId) {
        Frame frame = frames.of(pipelineId, Frame.Step.TABLES);
        List<String> keys = List.of();
        try {
            keys = form.sketch(frame.existing().agent(form.target()));
            Preview preview =
                    previews.preview(pipelineId, form.toRevision().toDraft(frame.existing()), ROWS_IN_A_PREVIEW);
            return frame.show("preview", PreviewPane.of(keys, preview.targets().get(0)));
        } catch (ProblemException refusal) {
            return frame.show("preview", new PreviewPane(keys, List.of(), refusal.problem()));
        }
    }

    @Needs(Permission.MANAGE)
    @PostMapping("/mapping/remove")
    ResponseEntity<Void> removeRoute(
            @RequestBody MappingForm form, @PathVariable String pipelineId, HttpServletResponse response) {
        Frame frame = frames.of(pipelineId, Frame.Step.TABLES);
        Entity entity = Entities.find(frame.existing(), form.entity());
        AuditNote.about("entity: " + entity.name());
        revisions.removeRoute(pipelineId, entity.id(), form.target());
        Flash.success(response, entity.name() + " no longer goes to that target.");
        return Htmx.redirect(MappingPage.pageOf(frame, entity));
    }
}
