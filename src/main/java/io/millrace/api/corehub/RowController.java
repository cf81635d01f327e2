package io.millrace.api.corehub;

import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.StoredValue;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.inspect.RowLookup;
import io.millrace.service.inspect.RowLookupService;
import io.millrace.service.inspect.StreamTailService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.media.ArraySchema;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.ServletRequestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Looks up one row in the source and in Redis, and reads the newest entries of a stream. */
@Tag(name = "Rows")
@RestController
@RequestMapping("/pipelines/{pipelineId}")
class RowController {
    private final RowLookupService lookups;
    private final StreamTailService tails;

    RowController(RowLookupService lookups, StreamTailService tails) {
        this.lookups = lookups;
        this.tails = tails;
    }

    /** Reads the key from the request by hand, because Spring's binding would split a value at its commas. */
    @Operation(summary = "Show a source row beside what Redis has of it")
    @Parameter(
            name = "key",
            in = ParameterIn.QUERY,
            required = true,
            description = "Once for each column of the key, in its order",
            array = @ArraySchema(schema = @Schema(type = "string")))
    @RequiresPermission(Permission.READ_ROWS)
    @GetMapping("/row")
    RowView lookUpRow(
            @PathVariable String pipelineId,
            @Parameter(description = "An id or a name") @RequestParam String entity,
            HttpServletRequest request) {
        RowLookup lookup =
                lookups.lookUp(pipelineId, entity, List.of(ServletRequestUtils.getStringParameters(request, "key")));
        return new RowView(
                lookup.entityName(),
                !lookup.row().isEmpty(),
                lookup.row(),
                lookup.targets().stream().map(RowOnTarget::of).toList());
    }

    @Operation(summary = "Show the newest entries of an entity's stream")
    @RequiresPermission(Permission.READ_ROWS)
    @GetMapping("/stream-tail")
    StreamTailService.Tail tailStream(
            @PathVariable String pipelineId,
            @Parameter(description = "An id or a name") @RequestParam String entity,
            @Parameter(description = "Where it has several streams") @RequestParam(defaultValue = "") String agentId,
            @Parameter(description = "Only entries with a later id") @RequestParam(defaultValue = "") String after,
            @RequestParam(defaultValue = "50") int limit) {
        return tails.newest(pipelineId, entity, agentId, after, limit);
    }

    record RowView(String entityName, boolean exists, List<RowLookup.Cell> row, List<RowOnTarget> targets) {}

    record RowOnTarget(
            String agentId,
            String agentTag,
            boolean filteredOut,
            List<StoredValue> places,
            @Nullable String message,
            @Nullable Fix remedy) {
        static RowOnTarget of(RowLookup.OnTarget found) {
            Problem problem = found.problem();
            return new RowOnTarget(
                    found.target().id(),
                    found.target().kind().tag(),
                    found.filteredOut(),
                    found.storedValues(),
                    problem == null ? null : problem.message(),
                    problem == null ? null : problem.fix());
        }
    }
}
