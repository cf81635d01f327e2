package io.millrace.api.corehub;

import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.orchestration.MaintenanceService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Commands")
@RestController
@ResponseStatus(HttpStatus.ACCEPTED)
@RequestMapping("/pipelines/{pipelineId}/commands/maintenance")
class MaintenanceController {
    private final MaintenanceService maintenance;

    MaintenanceController(MaintenanceService maintenance) {
        this.maintenance = maintenance;
    }

    @Operation(summary = "Hold the whole pipeline, and answer its commands with 406")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/enter")
    ResponseEntity<String> enterMaintenance(@PathVariable String pipelineId, HttpServletRequest request)
            throws IOException {
        CommandScope.refuseOthers(request, List.of());
        maintenance.enter(pipelineId);
        return CoreHubFormat.text(HttpStatus.ACCEPTED, "The pipeline is in maintenance mode");
    }

    @Operation(summary = "Resume exactly what ran before maintenance")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/exit")
    ResponseEntity<String> exitMaintenance(@PathVariable String pipelineId, HttpServletRequest request)
            throws IOException {
        CommandScope.refuseOthers(request, List.of());
        maintenance.exit(pipelineId);
        return CoreHubFormat.text(HttpStatus.ACCEPTED, "The pipeline is out of maintenance mode");
    }
}
