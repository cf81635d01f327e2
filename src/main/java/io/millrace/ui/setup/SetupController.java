package io.millrace.ui.setup;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.AgentSetup;
import io.millrace.service.PipelineService;
import io.millrace.ui.Flash;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The wizard's first screen. A set-up that is not finished is simply a pipeline of which nothing was ever started. */
@Controller
class SetupController {
    private final PipelineService pipelines;
    private final AgentSetup setup;
    private final WizardFrames frames;

    SetupController(PipelineService pipelines, AgentSetup setup, WizardFrames frames) {
        this.pipelines = pipelines;
        this.setup = setup;
        this.frames = frames;
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/ui/setup")
    ModelAndView start() {
        List<WizardFrame> unfinished = pipelines.all().stream()
                .filter(WizardFrame::isUnfinished)
                .map(pipeline -> frames.of(pipeline.id(), WizardFrame.Step.SOURCE))
                .filter(WizardFrame::unfinished)
                .toList();
        return new WizardFrame(null, true, WizardFrame.Step.SOURCE, null)
                .show("agent", AgentPage.blank(true))
                .addObject("unfinished", unfinished);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/ui/setup")
    ModelAndView createPipeline(
            @RequestBody AgentForm form,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return FormResult.of(response, () -> {
            WizardFrame frame = frames.of(setup.begin(form.toDraft(null), agreed), WizardFrame.Step.SOURCE);
            AuditNote.about("pipeline: " + frame.existing().name());
            return frame.resume();
        });
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping(WizardFrame.WIZARD)
    String resume(@PathVariable String pipelineId) {
        return "redirect:" + frames.of(pipelineId, WizardFrame.Step.SOURCE).resume();
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping(WizardFrame.WIZARD + "/discard")
    String discardSetup(@PathVariable String pipelineId, HttpServletResponse response) {
        Pipeline pipeline = pipelines.get(pipelineId);
        if (!WizardFrame.isUnfinished(pipeline)) {
            throw Refusal.conflict(
                    "This pipeline has been started meanwhile.", "If it is to go, delete it on its own page.");
        }
        pipelines.delete(pipelineId);
        Flash.success(response, "Discarded the set-up of " + pipeline.name() + ".");
        return "redirect:/ui/setup";
    }
}
