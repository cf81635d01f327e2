package io.millrace.api.corehub;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.problem.Finding;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.inspect.DiscoveryService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Lists a source's schemas, tables and columns, and runs an agent's preflight. */
@Tag(name = "Discovery")
@RestController
@RequestMapping("/pipelines/{pipelineId}/agents/{agentId}")
class DiscoveryController {
    private static final String DEFAULT_SCHEMA =
            "If left out, public on PostgreSQL, and elsewhere the agent's database";

    private final PipelineService pipelines;
    private final DiscoveryService discovery;

    DiscoveryController(PipelineService pipelines, DiscoveryService discovery) {
        this.pipelines = pipelines;
        this.discovery = discovery;
    }

    @Operation(summary = "List the source's schemas")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/discovery/schemas")
    Schemas listSchemas(
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @RequestParam @Nullable Integer limit,
            @RequestParam(defaultValue = "0") int offset) {
        List<String> schemas = discovery.schemas(pipelineId, agentId);
        return new Schemas(
                page(schemas, limit, offset).stream().map(SchemaView::new).toList());
    }

    @Operation(summary = "List a schema's tables and views")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/discovery/tables")
    Tables listTables(
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @Parameter(description = DEFAULT_SCHEMA) @RequestParam(defaultValue = "") String schema,
            @Parameter(hidden = true) @RequestParam @Nullable String tableschema,
            @RequestParam @Nullable Integer limit,
            @RequestParam(defaultValue = "0") int offset) {
        List<TableName> tables = discovery.tables(pipelineId, agentId, tableschema == null ? schema : tableschema);
        return new Tables(
                page(tables, limit, offset).stream().map(TableView::of).toList());
    }

    @Operation(summary = "List a table's columns; a table that does not exist has none")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/discovery/columns")
    Columns listColumns(
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @Parameter(description = DEFAULT_SCHEMA) @RequestParam(defaultValue = "") String tableschema,
            @Parameter(example = "customers") @RequestParam String tablename) {

        return new Columns(discovery
                .describe(pipelineId, agentId, tableschema, tablename)
                .map(table -> IntStream.range(0, table.details().size())
                        .mapToObj(index -> ColumnView.of(table, index))
                        .toList())
                .orElse(List.of()));
    }

    @Operation(summary = "List the settings and data types of an agent")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/discovery/node-info")
    NodeInfo showNodeInfo(@PathVariable String pipelineId, @PathVariable String agentId) {
        Agent agent = pipelines.get(pipelineId).agent(agentId);
        return NodeInfo.of(
                agent.kind(),
                agent.kind().isSource() && agent.credentials() == null
                        ? Map.of()
                        : discovery.typeNames(pipelineId, agentId).orElseGet(NodeInfo::redisTypeNames));
    }

    @Operation(summary = "Check that an agent's server and account give the entities what they need")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/preflight")
    Preflight preflight(@PathVariable String pipelineId, @PathVariable String agentId) {
        List<Finding> findings = discovery.preflight(pipelineId, agentId);
        return new Preflight(
                findings.stream().noneMatch(finding -> finding.outcome() == Finding.Outcome.FAILED), findings);
    }

    private static <T> List<T> page(List<T> all, @Nullable Integer limit, int offset) {
        int most = limit == null ? all.size() : limit;
        CoreHubFormat.checkPage(most, offset);
        return all.stream().skip(offset).limit(most).toList();
    }

    record SchemaView(String schema) {}

    record Schemas(List<SchemaView> schemas) {}

    record Tables(List<TableView> tables) {}

    record Columns(List<ColumnView> columns) {}

    record Preflight(boolean passed, List<Finding> findings) {}

    record TableView(long id, String schema, String name) {
        static TableView of(TableName table) {
            return new TableView(CoreHubFormat.idOf(table.toString()), table.schema(), table.name());
        }
    }
}
