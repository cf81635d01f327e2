package io.millrace.service.inspect;

import io.millrace.engine.nested.DocumentBuilder;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Destination;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import io.millrace.store.PipelineStore;
import io.millrace.transform.BadRowException;
import io.millrace.transform.ColumnMapper;
import io.millrace.transform.RowTransform;
import io.millrace.transform.Transforms;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Service;

/**
 * Shows what an unsaved entity would write for a few real rows. It changes nothing in the source, the store or Redis.
 */
@Service
public final class PreviewService {
    public static final int DEFAULT_ROWS = 5;

    private static final int MAX_ROWS = 100;
    /** The search for rows that match the filter gives up after this many. */
    private static final int MAX_ROWS_READ = 10_000;

    private static final int MAX_BYTES_KEPT = 2 << 20;

    private final PipelineStore store;
    private final EntityValidator validator;
    private final ProbeConnections connections;
    private final Transforms transforms;

    PreviewService(
            PipelineStore store, EntityValidator validator, ProbeConnections connections, Transforms transforms) {
        this.store = store;
        this.validator = validator;
        this.connections = connections;
        this.transforms = transforms;
    }

    /** @param limit how many rows that match to show on each target, and at most how many that do not */
    public Preview preview(String pipelineId, EntityDraft draft, int limit) {
        if (limit < 1 || limit > MAX_ROWS) {
            throw Refusal.invalid("'limit' is " + limit + ".", "Give a number from 1 to " + MAX_ROWS + ".");
        }
        Pipeline pipeline = store.get(pipelineId);
        List<Entity> entities = validator.plan(pipeline, List.of(draft)).entities();
        if (entities.size() != 1) {
            throw Refusal.invalid(
                    "A preview is of one table, and the pattern matches " + entities.size() + ".", "Name one of them.");
        }
        Entity entity = entities.get(0);
        try (Source source = connections.sourceOf(pipeline)) {
            return new Preview(
                    entity.name(),
                    entity.routes().stream()
                            .map(route ->
                                    preview(pipeline, entity, route, sample(source, entity, route, limit), source))
                            .toList());
        }
    }

    private Preview.OfTarget preview(Pipeline pipeline, Entity entity, Route route, Sample sample, Source source) {
        Agent target = pipeline.agent(route.targetId());
        List<Destination> parts = EntityValidator.parts(pipeline, entity, route, target);
        TableSchema schema = Embed.widen(sample.schema(), route.mapping().embeds());
        PreviewEncoder run = new PreviewEncoder(parts, schema, transforms.of(route.mapping(), schema));
        List<Row> rows = DocumentBuilder.preview(
                source, sample.schema(), route.mapping(), parts.get(0).settings(), sample.rows());
        return new Preview.OfTarget(
                target, sample.read(), rows.stream().map(run::write).toList());
    }

    private Sample sample(Source source, Entity entity, Route route, int limit) {
        Mapping mapping = route.mapping();
        try (Snapshot snapshot = source.openSnapshot(false, waiting -> {});
                Snapshot.TableCopy copy = snapshot.open(entity.table())) {
            TableSchema table = copy.table().schema();
            TableSchema schema = ColumnMapper.narrow(table, List.of(mapping));
            RowTransform transform = transforms.of(mapping, schema);
            copy.start(schema);
            List<Row> rows = new ArrayList<>();
            int read = 0;
            int matching = 0;
            long bytes = 0;
            while (matching < limit && read < MAX_ROWS_READ && bytes < MAX_BYTES_KEPT) {
                Row row = copy.next();
                if (row == null) {
                    break;
                }
                read++;
                boolean dropped = isDropped(transform, row);
                if (!dropped || rows.size() - matching < limit) {
                    rows.add(row);
                    bytes += row.byteSize();
                }
                matching += dropped ? 0 : 1;
            }
            return new Sample(schema, rows, read);
        }
    }

    private static boolean isDropped(RowTransform transform, Row row) {
        try {
            return !transform.matches(row);
        } catch (BadRowException shownLater) {
            return false;
        }
    }

    private record Sample(TableSchema schema, List<Row> rows, int read) {}
}
