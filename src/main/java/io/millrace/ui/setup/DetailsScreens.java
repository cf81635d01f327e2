package io.millrace.ui.setup;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.security.Needs;
import io.millrace.security.Permission;
import io.millrace.service.Pipelines;
import io.millrace.service.Recopies;
import io.millrace.service.Revisions;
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
    private final Frames frames;
    private final Pipelines pipelines;
    private final Revisions revisions;

    DetailsScreens(Frames frames, Pipelines pipelines, Revisions revisions) {
        this.frames = frames;
        this.pipelines = pipelines;
        this.revisions = revisions;
    }

    record Details(String name, String description, List<Typed.Pair> variables) {}

    @Needs(Permission.MANAGE)
    @GetMapping(Frame.WIZARD + "/name")
    ModelAndView name(@PathVariable String pipelineId) {
        return show(pipelineId, "name");
    }

    @Needs(Permission.VIEW)
    @GetMapping(Frame.LATER + "/connections")
    ModelAndView connections(@PathVariable String pipelineId) {
        return show(pipelineId, "connections");
    }

    @Needs(Permission.MANAGE)
    @PostMapping({Frame.WIZARD + "/details", Frame.LATER + "/details"})
    ModelAndView changePipeline(
            @RequestBody Details form,
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return Outcome.of(response, () -> {
            Frame frame = frames.of(pipelineId, Frame.Step.NAME);
            Pipeline before = frame.existing();
            Map<String, String> variables = Typed.map("variable", form.variables());
            Recopies.agreed(
                    before,
                    new Pipeline(
                            pipelineId, form.name(), form.description(), before.agents(), before.entities(), variables),
                    agreed);
            pipelines.describe(
                    pipelineId, form.name().strip(), form.description().strip(), variables);
            if (frame.wizard()) {
                return frame.pathOf(Frame.Step.TABLES);
            }
            Flash.success(response, "Saved.");
            return frame.base() + "/connections";
        });
    }

    @Needs(Permission.MANAGE)
    @PostMapping(Frame.LATER + "/agents/{agentId}/serve")
    ResponseEntity<Void> sendAllEntities(
            @PathVariable String pipelineId, @PathVariable String agentId, HttpServletResponse response) {
        revisions.sendAllTo(pipelineId, agentId);
        Flash.success(response, "Every entity now goes to this target too.");
        return Htmx.redirect(frames.of(pipelineId, Frame.Step.NAME).base());
    }

    private ModelAndView show(String pipelineId, String template) {
        Frame frame = frames.of(pipelineId, Frame.Step.NAME);
        Pipeline pipeline = frame.existing();
        return frame.show(
                        template,
                        new Details(pipeline.name(), pipeline.description(), Typed.pairs(pipeline.variables())))
                .addObject("cards", AgentCard.all(pipeline));
    }
}
