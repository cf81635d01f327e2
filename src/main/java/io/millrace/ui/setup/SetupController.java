package io.millrace.ui.setup;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Needs;
import io.millrace.security.Permission;
import io.millrace.service.AgentSetup;
import io.millrace.service.Pipelines;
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
    private final Pipelines pipelines;
    private final AgentSetup setup;
    private final Frames frames;

    SetupController(Pipelines pipelines, AgentSetup setup, Frames frames) {
        this.pipelines = pipelines;
        this.setup = setup;
        this.frames = frames;
    }

    @Needs(Permission.MANAGE)
    @GetMapping("/ui/setup")
    ModelAndView start() {
        List<Frame> unfinished = pipelines.all().stream()
                .filter(Frame::isUnfinished)
                .map(pipeline -> frames.of(pipeline.id(), Frame.Step.SOURCE))
                .filter(Frame::unfinished)
                .toList();
        return new Frame(null, true, Frame.Step.SOURCE, null)
                .show("agent", AgentPage.blank(true))
                .addObject("unfinished", unfinished);
    }

    @Needs(Permission.MANAGE)
    @PostMapping("/ui/setup")
    ModelAndView createPipeline(
            @RequestBody AgentForm form,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return Outcome.of(response, () -> {
            Frame frame = frames.of(setup.begin(form.toDraft(null), agreed), Frame.Step.SOURCE);
            AuditNote.about("pipeline: " + frame.existing().name());
            return frame.resume();
        });
    }

    @Needs(Permission.MANAGE)
    @GetMapping(Frame.WIZARD)
    String resume(@PathVariable String pipelineId) {
        return "redirect:" + frames.of(pipelineId, Frame.Step.SOURCE).resume();
    }

    @Needs(Permission.MANAGE)
    @PostMapping(Frame.WIZARD + "/discard")
    String discardSetup(@PathVariable String pipelineId, HttpServletResponse response) {
        Pipeline pipeline = pipelines.get(pipelineId);
        if (!Frame.isUnfinished(pipeline)) {
            throw Refusal.conflict(
                    "This pipeline has been started meanwhile.", "If it is to go, delete it on its own page.");
        }
        pipelines.delete(pipelineId);
        Flash.success(response, "Discarded the set-up of " + pipeline.name() + ".");
        return "redirect:/ui/setup";
    }
}
