package io.millrace.ui.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.status.StoredValue;
import io.millrace.service.RouteEditor;
import io.millrace.service.inspect.Preview;
import io.millrace.service.inspect.PreviewService;
import io.millrace.service.inspect.RowLookup;
import io.millrace.service.inspect.RowLookupService;
import io.millrace.service.inspect.StreamTailService;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.web.util.UriUtils;

/** Reads back from Redis what it has of an entity's first rows. */
@Component
final class SampleRows {
    private static final int ROWS = 3;

    private final PreviewService previews;
    private final RowLookupService lookups;
    private final StreamTailService tails;

    SampleRows(PreviewService previews, RowLookupService lookups, StreamTailService tails) {
        this.previews = previews;
        this.lookups = lookups;
        this.tails = tails;
    }

    /**
     * @param entityId null while no entity has anything to show
     * @param rows the rows that it is of, each as its key's values, URL-encoded and with slashes between them
     */
    record Sample(
            @Nullable String entityId,
            List<String> rows,
            List<Key> keys,
            @Nullable Problem problem) {
        static final Sample NOT_YET = new Sample(null, List.of(), List.of(), null);
    }

    record Key(String name, String type, List<FormValues.Pair> fields) {}

    /** @param shown the rows of an earlier sample, since a row that is updated may no longer be among the first */
    Sample of(Pipeline pipeline, Entity entity, List<String> shown) {
        try {
            List<Route> streams = StreamTailService.streamsOf(pipeline, entity);
            boolean mirrored = streams.size() < entity.routes().size()
                    && !RowLookupService.keyOf(entity).isEmpty();
            List<String> rows = !mirrored ? List.of() : shown.isEmpty() ? firstRows(pipeline, entity) : shown;
            List<Key> keys = new ArrayList<>();
            rows.stream().limit(ROWS).forEach(row -> keys.addAll(lookUp(pipeline, entity, row)));
            for (Route route : streams) {
                StreamTailService.Tail tail = tails.newest(pipeline.id(), entity.id(), route.targetId(), "", ROWS);
                tail.entries()
                        .forEach(entry -> keys.add(new Key(
                                tail.streamKey() + " " + entry.id(), "stream", FormValues.pairs(entry.fields()))));
            }
            return new Sample(entity.id(), rows, keys, null);
        } catch (ProblemException failure) {
            return new Sample(entity.id(), List.of(), List.of(), failure.problem());
        }
    }

    private List<String> firstRows(Pipeline pipeline, Entity entity) {
        return previews.preview(pipeline.id(), RouteEditor.asSaved(entity), ROWS).targets().get(0).rows().stream()
                .filter(row -> row.outcome() == Preview.Outcome.WRITTEN)
                .map(row -> row.key().values().stream()
                        .map(value -> UriUtils.encode(value, UTF_8))
                        .collect(Collectors.joining("/")))
                .toList();
    }

    private List<Key> lookUp(Pipeline pipeline, Entity entity, String row) {
        List<String> key = Arrays.stream(row.split("/", -1))
                .map(value -> UriUtils.decode(value, UTF_8))
                .toList();
        return lookups.lookUp(pipeline.id(), entity.id(), key).targets().stream()
                .filter(found -> found.target().kind() == AgentKind.REDIS)
                .limit(1)
                .flatMap(SampleRows::storedValues)
                .map(SampleRows::key)
                .filter(found -> !found.fields().isEmpty())
                .toList();
    }

    private static Stream<StoredValue> storedValues(RowLookup.OnTarget found) {
        Problem problem = found.problem();
        if (problem != null) {
            throw problem.exception();
        }
        return found.storedValues().stream();
    }

    /** Only what Redis has, never what it should have. */
    private static Key key(StoredValue stored) {
        return new Key(
                stored.place(),
                stored.type(),
                stored.values().stream()
                        .flatMap(value -> Stream.ofNullable(value.actual())
                                .map(actual -> new FormValues.Pair(value.name(), actual)))
                        .toList());
    }
}
