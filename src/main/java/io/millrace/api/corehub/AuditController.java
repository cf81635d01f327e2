package io.millrace.api.corehub;

import io.millrace.model.problem.Refusal;
import io.millrace.security.Audit;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Users")
@RestController
class AuditController {
    private static final int MAX_LIMIT = 1000;

    private final Audit audit;

    AuditController(Audit audit) {
        this.audit = audit;
    }

    @Operation(summary = "List who changed or ran what, newest first")
    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/audit")
    List<Audit.Entry> listAuditTrail(
            @RequestParam(defaultValue = "") String pipelineId,
            @RequestParam(defaultValue = "") String textToSearch,
            @RequestParam(defaultValue = "100") int limit,
            @RequestParam(defaultValue = "0") int offset) {
        CoreHubFormat.checkPage(limit, offset);
        if (limit > MAX_LIMIT) {
            throw Refusal.invalid("'limit' is above " + MAX_LIMIT + ".", "Get the rest with 'offset'.");
        }
        return audit.search(pipelineId, textToSearch, limit, offset);
    }
}
