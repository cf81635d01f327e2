package io.millrace.ui.setup;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.RecopyForecast;
import io.millrace.service.RouteEditor;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** A pipeline's connections at a glance, with its name and variables. */
@Controller
class DetailsScreens {
    private final WizardFrames frames;
    private final PipelineService pipelines;
    private final RouteEditor revisions;

    DetailsScreens(WizardFrames frames, PipelineService pipelines, RouteEditor revisions) {
        this.frames = frames;
        this.pipelines = pipelines;
        this.revisions = revisions;
    }

    record Details(String name, String description, List<FormValues.Pair> variables) {}

    @RequiresPermission(Permission.MANAGE)
    @GetMapping(WizardFrame.WIZARD + "/name")
    ModelAndView name(@PathVariable String pipelineId) {
        return show(pipelineId, "name");
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping(WizardFrame.LATER + "/connections")
    ModelAndView connections(@PathVariable String pipelineId) {
        return show(pipelineId, "connections");
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping({WizardFrame.WIZARD + "/details", WizardFrame.LATER + "/details"})
    ModelAndView changePipeline(
            @RequestBody Details form,
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return FormResult.of(response, () -> {
            WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.NAME);
            Pipeline before = frame.existing();
            Map<String, String> variables = FormValues.map("variable", form.variables());
            RecopyForecast.agreed(
                    before,
                    new Pipeline(
                            pipelineId, form.name(), form.description(), before.agents(), before.entities(), variables),
                    agreed);
            pipelines.describe(
                    pipelineId, form.name().strip(), form.description().strip(), variables);
            if (frame.wizard()) {
                return frame.pathOf(WizardFrame.Step.TABLES);
            }
            Flash.success(response, "Saved.");
            return frame.base() + "/connections";
        });
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping(WizardFrame.LATER + "/agents/{agentId}/serve")
    ResponseEntity<Void> sendAllEntities(
            @PathVariable String pipelineId, @PathVariable String agentId, HttpServletResponse response) {
        revisions.sendAllTo(pipelineId, agentId);
        Flash.success(response, "Every entity now goes to this target too.");
        return Htmx.redirect(frames.of(pipelineId, WizardFrame.Step.NAME).base());
    }

    private ModelAndView show(String pipelineId, String template) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.NAME);
        Pipeline pipeline = frame.existing();
        return frame.show(
                        template,
                        new Details(pipeline.name(), pipeline.description(), FormValues.pairs(pipeline.variables())))
                .addObject("cards", AgentCard.all(pipeline));
    }
}
