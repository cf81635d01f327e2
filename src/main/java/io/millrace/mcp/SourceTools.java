package io.millrace.mcp;

import io.millrace.api.corehub.EntityRequest;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.Permission;
import io.millrace.service.inspect.DiscoveryService;
import io.millrace.service.inspect.Preview;
import io.millrace.service.inspect.PreviewService;
import io.millrace.service.spec.TableSelector;
import io.millrace.source.Catalog;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The tools that look into a pipeline's database. */
@Component
final class SourceTools {
    private final PipelineNames names;
    private final DiscoveryService discovery;
    private final PreviewService previews;

    SourceTools(PipelineNames names, DiscoveryService discovery, PreviewService previews) {
        this.names = names;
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
        return ask(
                asked.pipeline(),
                catalog -> (asked.schema().isEmpty() ? catalog.schemas() : List.of(asked.schema()))
                        .stream()
                                .flatMap(schema -> catalog.tables(schema).stream())
                                .map(TableSelector::written)
                                .toList());
    }

    private TableDescription describeTable(TableRequest asked) {
        Table table = ask(asked.pipeline(), catalog -> {
                    TableName name = TableSelector.parse(
                                    TableSelector.qualified(asked.table(), catalog.defaultSchema()))
                            .name();
                    return Optional.ofNullable(catalog.describe(List.of(name)).get(name));
                })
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
        Pipeline pipeline = names.find(asked.pipeline());
        int limit = Objects.requireNonNullElse(asked.limit(), PreviewService.USUAL_ROWS);
        return previews.preview(pipeline.id(), asked.entity().toDraft(pipeline), limit).targets().stream()
                .map(preview -> new TargetPreview(preview.target().id(), preview.rows()))
                .toList();
    }

    private <T> T ask(String idOrName, Function<Catalog, T> question) {
        Pipeline pipeline = names.find(idOrName);
        Agent source = pipeline.source()
                .orElseThrow(() -> Refusal.conflict("The pipeline has no source.", "Apply a document that names one."));
        return discovery.ask(pipeline.id(), source.id(), question).orElseThrow();
    }

    record TablesRequest(String pipeline, String schema) {}

    record TableRequest(String pipeline, String table) {}

    record PreviewRequest(
            String pipeline, EntityRequest entity, @Nullable Integer limit) {}

    record TableDescription(Table.Kind kind, List<String> primaryKey, List<ColumnDescription> columns) {}

    record ColumnDescription(String name, String type) {}

    record TargetPreview(String targetId, List<Preview.OfRow> rows) {}
}
