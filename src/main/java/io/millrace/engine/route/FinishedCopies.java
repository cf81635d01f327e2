package io.millrace.engine.route;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/**
 * Tells which entities of a pipeline have finished their copy. It reads the store once, on first use, so it works on
 * any replica, whichever replica made the copy.
 */
public final class FinishedCopies {

    private final Pipeline pipeline;
    private final Supplier<Map<RoutePart.Key, SyncStateTable.Entry>> entries;

    public FinishedCopies(SyncStateTable store, Pipeline pipeline) {
        this.pipeline = pipeline;
        this.entries = SingletonSupplier.of(() -> store.load(pipeline.id()).stream()
                .collect(Collectors.toMap(entry -> new RoutePart.Key(entry.agentId(), entry.partId()), entry -> entry)))
                ::obtain;
    }

    /**
     * Returns whether each of the entity's targets has the copy that the desired state asks for. That is also true if
     * it asks for no copy.
     */
    public boolean has(Entity entity) {
        DesiredState desiredState = entity.desiredState();
        if (desiredState.mode() == DesiredState.Mode.NEW) {
            return false;
        }
        return !desiredState.withCopy() || parts(entity).allMatch(part -> serves(part, desiredState.request()));
    }

    /** Returns whether the entity has ever run, by beginning a copy or by following without one. */
    public boolean hasBegun(Entity entity) {
        return parts(entity).anyMatch(entries.get()::containsKey);
    }

    /** Returns whether the entity writes nothing but events, whose readers would act on a copy's old rows again. */
    public boolean carriesOnlyEvents(Entity entity) {
        return RoutePart.partsOf(pipeline, entity).allMatch(part -> part.carriesEvents(recordOf(part.key())));
    }

    private Stream<RoutePart.Key> parts(Entity entity) {
        return RoutePart.partsOf(pipeline, entity).map(RoutePart::key);
    }

    private boolean serves(RoutePart.Key part, long request) {
        CopyRecord record = recordOf(part);
        return record != null && record.request() == request && record.isFinished();
    }

    private @Nullable CopyRecord recordOf(RoutePart.Key part) {
        SyncStateTable.Entry entry = entries.get().get(part);
        return entry == null ? null : entry.as(CopyRecord.class);
    }
}
