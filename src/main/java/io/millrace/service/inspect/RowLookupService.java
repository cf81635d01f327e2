package io.millrace.service.inspect;

import io.millrace.engine.nested.DocumentBuilder;
import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.StoredValue;
import io.millrace.redis.Destination;
import io.millrace.redis.Target;
import io.millrace.redis.format.PrintableBytes;
import io.millrace.service.EntityService;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.source.Source;
import io.millrace.store.PipelineStore;
import io.millrace.transform.ColumnMapper;
import io.millrace.transform.RowTransform;
import io.millrace.transform.Transforms;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.stereotype.Service;

/** Reads one row from the source and from Redis, on connections of its own. It changes nothing. */
@Service
public final class RowLookupService {
    private final PipelineStore store;

    private final ProbeConnections connections;
    private final Transforms transforms;

    RowLookupService(PipelineStore store, ProbeConnections connections, Transforms transforms) {
        this.store = store;

        this.connections = connections;
        this.transforms = transforms;
    }

    /** Returns the columns by which the entity's rows are looked up, which are none if it has no key. */
    public static List<Column> keyOf(Entity entity) {
        return entity.routes().get(0).mapping().keys();
    }

    /** @param key a value for each column of {@link #keyOf}, in the form in which Millrace writes it */
    public RowLookup lookUp(String pipelineId, String entityIdOrName, List<String> key) {
        Pipeline pipeline = store.get(pipelineId);
        Entity entity = EntityService.find(pipeline, entityIdOrName);
        List<String> values = KeyValues.checked(entity.name(), keyOf(entity), key);
        try (Source source = connections.sourceOf(pipeline)) {
            Found found = find(source, entity, values);
            return new RowLookup(
                    entity.name(),
                    found.cells(),
                    entity.routes().stream()
                            .map(route -> onTarget(pipeline, entity, route, source, found))
                            .toList());
        }
    }

    private static Found find(Source source, Entity entity, List<String> key) {
        Table table = source.catalog().describe(List.of(entity.table())).get(entity.table());
        if (table == null) {
            throw Refusal.notFound(
                    "The source has no table " + entity.table() + ".", "Create it again, or delete the entity.");
        }
        Set<Column> used = entity.routes().stream()
                .flatMap(route -> new ColumnMapper(route.mapping(), table.schema()).usedColumns().stream())
                .collect(Collectors.toSet());
        TableSchema schema = table.schema()
                .withColumns(
                        table.schema().columns().stream().filter(used::contains).toList());
        Mapping mapping = entity.routes().get(0).mapping();
        List<Integer> keyCells = new ColumnMapper(mapping, Embed.widen(schema, mapping.embeds()))
                .shape().keys().stream().map(RowShape.Field::cell).toList();
        Row.Builder builder = new Row.Builder();
        for (int cell = 0; cell < schema.columns().size(); cell++) {
            if (keyCells.contains(cell)) {
                builder.add(key.get(keyCells.indexOf(cell)));
            } else {
                builder.addNull();
            }
        }
        Row onlyKey = builder.build();
        Row row = KeyValues.reading(
                key,
                () -> source.fetch(schema, keyCells, List.of(onlyKey), Transaction.NONE)
                        .get(0));
        return new Found(schema, row.isPresent() ? row : onlyKey, row.isPresent());
    }

    private RowLookup.OnTarget onTarget(Pipeline pipeline, Entity entity, Route route, Source source, Found found) {
        Agent agent = pipeline.agent(route.targetId());
        Mapping mapping = route.mapping();
        try (Target target = connections.target(pipeline.id(), agent)) {
            List<Destination> parts = EntityValidator.parts(pipeline, entity, route, agent);
            TableSchema schema = ColumnMapper.narrow(found.schema(), List.of(mapping));
            RowTransform transform = transforms.of(mapping, Embed.widen(schema, mapping.embeds()));
            Row row = found.project(schema);
            if (found.exists()) {
                row = DocumentBuilder.preview(
                                source, schema, mapping, parts.get(0).settings(), List.of(row))
                        .get(0);
            } else if (!mapping.keys().equals(keyOf(entity))) {
                // This route has another key, whose values cannot be known without the row.
                return new RowLookup.OnTarget(agent, false, List.of(), null);
            }
            boolean wanted = found.exists() && transform.matches(row);
            Row shaped = wanted ? transform.apply(row) : row;
            List<StoredValue> storedValues = parts.stream()
                    .filter(Destination::isVerifiable)
                    .filter(part -> !transform.shape().keys().isEmpty())
                    .flatMap(part -> target.lookUp(part, transform.shape(), shaped, wanted).stream())
                    .toList();
            return new RowLookup.OnTarget(agent, found.exists() && !wanted, storedValues, null);
        } catch (ProblemException failure) {
            return new RowLookup.OnTarget(agent, false, List.of(), failure.problem());
        }
    }

    /** @param row only the key, unless it exists */
    private record Found(TableSchema schema, Row row, boolean exists) {
        List<RowLookup.Cell> cells() {
            return IntStream.range(0, exists ? row.size() : 0)
                    .mapToObj(cell -> new RowLookup.Cell(
                            schema.columns().get(cell).name(), row.hasValue(cell) ? shown(cell) : null))
                    .toList();
        }

        Row project(TableSchema narrower) {
            Row.Builder kept = new Row.Builder();
            narrower.columns().forEach(column -> kept.copy(row, schema.columns().indexOf(column)));
            return kept.build();
        }

        private String shown(int cell) {
            return PrintableBytes.text(
                    Arrays.copyOfRange(row.data(), row.start(cell), row.start(cell) + row.length(cell)));
        }
    }
}
