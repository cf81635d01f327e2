package io.millrace.mcp;

import io.millrace.api.corehub.EntityRequest;
import io.millrace.mcp.ToolRunner.Tool;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.Permission;
import io.millrace.service.PipelineService;
import io.millrace.service.inspect.DiscoveryService;
import io.millrace.service.inspect.Preview;
import io.millrace.service.inspect.PreviewService;
import io.millrace.service.spec.TableSelector;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The MCP tools that look into a pipeline's database. */
@Component
final class SourceTools {
    private final PipelineService pipelines;
    private final DiscoveryService discovery;
    private final PreviewService previews;

    SourceTools(PipelineService pipelines, DiscoveryService discovery, PreviewService previews) {
        this.pipelines = pipelines;
        this.discovery = discovery;
        this.previews = previews;
    }

    List<Tool<?>> all() {
        return List.of(
                new Tool<>("discover_tables", Permission.VIEW, TablesRequest.class, this::discoverTables),
                new Tool<>("describe_table", Permission.VIEW, TableRequest.class, this::describeTable),
                new Tool<>("preview", Permission.READ_ROWS, PreviewRequest.class, this::preview));
    }

    private List<String> discoverTables(TablesRequest asked) {
        Pipeline pipeline = pipelines.getByIdOrName(asked.pipeline());
        List<TableName> tables = asked.schema().isEmpty()
                ? discovery.allTables(pipeline.id(), sourceId(pipeline))
                : discovery.tables(pipeline.id(), sourceId(pipeline), asked.schema());
        return tables.stream().map(TableSelector::written).toList();
    }

    private TableDescription describeTable(TableRequest asked) {
        Pipeline pipeline = pipelines.getByIdOrName(asked.pipeline());
        Table table = discovery
                .describe(pipeline.id(), sourceId(pipeline), asked.table())
                .orElseThrow(() -> Refusal.notFound(
                        "The source has no table " + Refusal.quote(asked.table()) + ".",
                        "discover_tables lists them."));
        return new TableDescription(
                table.kind(),
                table.primaryKey().stream().map(Column::name).toList(),
                table.schema().columns().stream()
                        .map(column -> new ColumnDescription(column.name(), column.sourceType()))
                        .toList());
    }

    private List<TargetPreview> preview(PreviewRequest asked) {
        Pipeline pipeline = pipelines.getByIdOrName(asked.pipeline());
        int limit = Objects.requireNonNullElse(asked.limit(), PreviewService.DEFAULT_ROWS);
        return previews.preview(pipeline.id(), asked.entity().toDraft(pipeline), limit).targets().stream()
                .map(preview -> new TargetPreview(preview.target().id(), preview.rows()))
                .toList();
    }

    private static String sourceId(Pipeline pipeline) {
        return pipeline.source()
                .orElseThrow(() -> Refusal.conflict("The pipeline has no source.", "Apply a document that names one."))
                .id();
    }

    record TablesRequest(String pipeline, String schema) {}

    record TableRequest(String pipeline, String table) {}

    record PreviewRequest(
            String pipeline, EntityRequest entity, @Nullable Integer limit) {}

    record TableDescription(Table.Kind kind, List<String> primaryKey, List<ColumnDescription> columns) {}

    record ColumnDescription(String name, String type) {}

    record TargetPreview(String targetId, List<Preview.OfRow> rows) {}
}
