package io.millrace.engine.route;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/** Which entities have their copy, as the store said when first asked. Any replica can tell, whoever made the copy. */
public final class FinishedCopies {

    private final Pipeline pipeline;
    private final Supplier<Map<RoutePart.Key, SyncStateTable.Entry>> entries;

    public FinishedCopies(SyncStateTable store, Pipeline pipeline) {
        this.pipeline = pipeline;
        this.entries = SingletonSupplier.of(() -> store.load(pipeline.id()).stream()
                .collect(Collectors.toMap(entry -> new RoutePart.Key(entry.agentId(), entry.partId()), entry -> entry)))
                ::obtain;
    }

    /** Whether each of its targets has the copy that its intent asks for. An intent that asks for none needs none. */
    public boolean has(Entity entity) {
        DesiredState desiredState = entity.desiredState();
        if (desiredState.mode() == DesiredState.Mode.NEW) {
            return false;
        }
        return !desiredState.withCopy() || parts(entity).allMatch(part -> serves(part, desiredState.request()));
    }

    /** Whether it has ever run: begun a copy, or followed without one. */
    public boolean hasBegun(Entity entity) {
        return parts(entity).anyMatch(entries.get()::containsKey);
    }

    private Stream<RoutePart.Key> parts(Entity entity) {
        return RoutePart.partsOf(pipeline, entity).map(RoutePart::key);
    }

    private boolean serves(RoutePart.Key part, long request) {
        SyncStateTable.Entry entry = entries.get().get(part);
        CopyRecord record = entry == null ? null : entry.as(CopyRecord.class);
        return record != null && record.request() == request && record.isFinished();
    }
}
