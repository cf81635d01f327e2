package io.millrace.ui.setup;

import io.millrace.change.Problem;
import io.millrace.change.ProblemException;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Route;
import io.millrace.sync.control.Preview;
import io.millrace.sync.control.Previews;
import io.millrace.sync.control.Revisions;
import io.millrace.sync.control.RowLookup;
import io.millrace.sync.control.RowLookups;
import io.millrace.sync.control.StreamTails;
import io.millrace.target.Holding;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads back from Redis what it has of an entity's first rows. */
@Component
final class Samples {
    private static final int ROWS = 3;

    private final Previews previews;
    private final RowLookups lookups;
    private final StreamTails tails;

    Samples(Previews previews, RowLookups lookups, StreamTails tails) {
        this.previews = previews;
        this.lookups = lookups;
        this.tails = tails;
    }

    /** @param entityId null while no entity has anything to show */
    record Sample(
            @Nullable String entityId,
            List<Key> keys,
            @Nullable Problem problem) {
        static final Sample NOT_YET = new Sample(null, List.of(), null);
    }

    record Key(String name, String type, List<Typed.Pair> fields) {}

    Sample of(Pipeline pipeline, Entity entity) {
        try {
            List<Key> keys = new ArrayList<>();
            List<Route> streams = StreamTails.streamsOf(pipeline, entity);
            entity.routes().stream()
                    .filter(route -> !streams.contains(route)
                            && !RowLookups.keyOf(entity).isEmpty())
                    .findFirst()
                    .ifPresent(route -> keys.addAll(mirrored(pipeline, entity, route)));
            for (Route route : streams) {
                StreamTails.Tail tail = tails.newest(pipeline.id(), entity.id(), route.targetId(), "", ROWS);
                tail.entries()
                        .forEach(entry -> keys.add(
                                new Key(tail.streamKey() + " " + entry.id(), "stream", Typed.pairs(entry.fields()))));
            }
            return new Sample(entity.id(), keys, null);
        } catch (ProblemException failure) {
            return new Sample(entity.id(), List.of(), failure.problem());
        }
    }

    private List<Key> mirrored(Pipeline pipeline, Entity entity, Route route) {
        return previews.preview(pipeline.id(), Revisions.asSaved(entity), ROWS).targets().get(0).rows().stream()
                .filter(row -> row.outcome() == Preview.Outcome.WRITTEN)
                .flatMap(row ->
                        lookups
                                .lookUp(
                                        pipeline.id(),
                                        entity.id(),
                                        List.copyOf(row.key().values()))
                                .targets()
                                .stream())
                .filter(found -> found.target().id().equals(route.targetId()))
                .flatMap(Samples::holdings)
                .map(Samples::key)
                .filter(key -> !key.fields().isEmpty())
                .toList();
    }

    private static Stream<Holding> holdings(RowLookup.OnTarget found) {
        Problem problem = found.problem();
        if (problem != null) {
            throw problem.exception();
        }
        return found.holdings().stream();
    }

    /** Only what Redis has, never what it should have. */
    private static Key key(Holding holding) {
        return new Key(
                holding.place(),
                holding.type(),
                holding.values().stream()
                        .flatMap(value ->
                                Stream.ofNullable(value.actual()).map(actual -> new Typed.Pair(value.name(), actual)))
                        .toList());
    }
}
