package io.millrace.api;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.StatusService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lists the replicas and the pipelines that each runs. */
@Tag(name = "Status")
@RestController
class ReplicaController {
    private final StatusService statuses;
    private final PipelineService pipelines;

    ReplicaController(StatusService statuses, PipelineService pipelines) {
        this.statuses = statuses;
        this.pipelines = pipelines;
    }

    @Operation(
            summary =
                    "List the replicas that are alive with the pipelines that each runs, and the pipelines that none does")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/replicas")
    ReplicasView listReplicas() {
        Set<String> unowned =
                pipelines.all().stream().map(Pipeline::id).collect(Collectors.toCollection(LinkedHashSet::new));
        List<StatusService.Replica> alive = statuses.replicas();
        alive.forEach(replica -> replica.pipelineIds().forEach(unowned::remove));
        return new ReplicasView(statuses.isStoreShared(), alive, List.copyOf(unowned));
    }

    record ReplicasView(
            boolean sharedStore, List<StatusService.Replica> replicas, List<String> pipelinesWithoutOwner) {}
}
