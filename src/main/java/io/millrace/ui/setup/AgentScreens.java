package io.millrace.ui.setup;

import io.millrace.model.pipeline.Agent;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.AgentService;
import io.millrace.service.AgentSetup;
import io.millrace.service.inspect.DiscoveryService;
import io.millrace.ui.Flash;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The pages that add, change and remove a pipeline's source and targets, and show their preflight and ACL line. */
@Controller
@RequestMapping({WizardFrame.WIZARD, WizardFrame.LATER})
class AgentScreens {
    private final WizardFrames frames;
    private final AgentSetup setup;
    private final AgentService agents;
    private final DiscoveryService discovery;

    AgentScreens(WizardFrames frames, AgentSetup setup, AgentService agents, DiscoveryService discovery) {
        this.frames = frames;
        this.setup = setup;
        this.agents = agents;
        this.discovery = discovery;
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/agents/new")
    ModelAndView newAgent(@PathVariable String pipelineId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TARGETS);
        return show(frame, AgentPage.blank(frame.existing().source().isEmpty()));
    }

    /** @param another whether the user has one more target to add */
    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/agents/new")
    ModelAndView addAgent(
            @RequestBody AgentForm form,
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "false") boolean agreed,
            @RequestParam(defaultValue = "false") boolean another,
            HttpServletResponse response) {
        return FormResult.of(response, () -> {
            setup.add(pipelineId, form.toDraft(null), agreed);
            WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TARGETS);
            return another ? frame.base() + "/agents/new" : next(frame, response, "Added the connection.");
        });
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/agents/{agentId}")
    ModelAndView editAgent(@PathVariable String pipelineId, @PathVariable String agentId) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TARGETS);
        return show(frame, AgentPage.of(frame.existing().agent(agentId)));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/agents/{agentId}")
    ModelAndView changeAgent(
            @RequestBody AgentForm form,
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @RequestParam(defaultValue = "false") boolean agreed,
            HttpServletResponse response) {
        return FormResult.of(response, () -> {
            Agent stored =
                    frames.of(pipelineId, WizardFrame.Step.TARGETS).existing().agent(agentId);
            setup.replace(pipelineId, agentId, form.toDraft(stored), agreed);
            return next(frames.of(pipelineId, WizardFrame.Step.TARGETS), response, "Saved the connection.");
        });
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/agents/{agentId}/remove")
    String removeAgent(@PathVariable String pipelineId, @PathVariable String agentId, HttpServletResponse response) {
        agents.remove(pipelineId, agentId);
        return "redirect:" + next(frames.of(pipelineId, WizardFrame.Step.TARGETS), response, "Removed the target.");
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping("/agents/{agentId}/preflight")
    ModelAndView preflight(@PathVariable String pipelineId, @PathVariable String agentId) {
        return frames.of(pipelineId, WizardFrame.Step.TARGETS)
                .show("preflight", Checklist.of(discovery.preflight(pipelineId, agentId)));
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/acl")
    ModelAndView aclLine(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String target,
            @RequestParam(defaultValue = "") String username) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.TARGETS);
        String user = username.isBlank() ? "millrace" : username.strip();
        return frame.show("acl", discovery.aclCommand(frame.existing(), target, user));
    }

    private static ModelAndView show(WizardFrame frame, AgentPage page) {
        List<AgentCard> before = AgentCard.all(frame.existing()).stream()
                .filter(card -> frame.wizard() && !page.source() && !card.id().equals(page.id()))
                .toList();
        return frame.at(page.source() ? WizardFrame.Step.SOURCE : WizardFrame.Step.TARGETS)
                .show("agent", page)
                .addObject("cards", before);
    }

    private static String next(WizardFrame frame, HttpServletResponse response, String done) {
        if (frame.wizard()) {
            return frame.resume();
        }
        Flash.success(response, done);
        return frame.base() + "/connections";
    }
}
