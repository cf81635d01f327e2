package io.millrace.ui.orchestration;

import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.orchestration.Chain;
import io.millrace.service.orchestration.ChainService;
import io.millrace.ui.Flash;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Set;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** Handles the forms for chains. {@link GroupPages} shows the chains themselves. */
@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/chains")
class ChainPages {
    private final PipelineFrames frames;
    private final ChainService chains;

    ChainPages(PipelineFrames frames, ChainService chains) {
        this.frames = frames;
        this.chains = chains;
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/form")
    ModelAndView chainForm(@PathVariable String pipelineId, @RequestParam(defaultValue = "") String id) {
        return new ModelAndView("orchestration/chain-form :: editor")
                .addObject("frame", frames.of(pipelineId))
                .addObject("id", id)
                .addObject("links", chains.of(pipelineId));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping
    ResponseEntity<Void> saveChain(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String follower,
            @RequestParam(defaultValue = "") List<String> entity,
            HttpServletResponse response) {
        if (entity.isEmpty()) {
            throw Refusal.invalid("Nothing is ticked.", "Tick the entities whose snapshots come first.");
        }
        AuditNote.about(frames.of(pipelineId).namesOf(Set.of(follower)) + " starts after");
        chains.save(pipelineId, new Chain(follower, entity));
        return Flash.redirect(GroupPages.page(pipelineId), "Saved the chain.", response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/{entity}/delete")
    ResponseEntity<Void> deleteChain(
            @PathVariable String pipelineId, @PathVariable String entity, HttpServletResponse response) {
        chains.delete(pipelineId, entity);
        return Flash.redirect(GroupPages.page(pipelineId), "Removed the chain.", response);
    }
}
