package io.millrace.ui.orchestration;

import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.orchestration.CommandService;
import io.millrace.ui.Flash;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;

@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/maintenance")
class MaintenancePages {
    private final CommandService commands;

    MaintenancePages(CommandService commands) {
        this.commands = commands;
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/enter")
    String enterMaintenance(@PathVariable String pipelineId, HttpServletResponse response) {
        commands.setMaintenance(pipelineId, true);
        Flash.success(response, "Maintenance has begun.");
        return "redirect:/ui/pipelines/{pipelineId}";
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/exit")
    String exitMaintenance(@PathVariable String pipelineId, HttpServletResponse response) {
        commands.setMaintenance(pipelineId, false);
        Flash.success(response, "Maintenance has ended. What ran before it goes on.");
        return "redirect:/ui/pipelines/{pipelineId}";
    }
}
