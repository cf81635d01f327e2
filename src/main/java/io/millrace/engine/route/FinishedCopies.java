package io.millrace.engine.route;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Intent;
import io.millrace.model.pipeline.Pipeline;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/** Which entities have their copy, as the store said when first asked. Any replica can tell, whoever made the copy. */
public final class FinishedCopies {

    private final Pipeline pipeline;
    private final Supplier<Map<Assignment.Key, SyncStore.Entry>> entries;

    public FinishedCopies(SyncStore store, Pipeline pipeline) {
        this.pipeline = pipeline;
        this.entries = SingletonSupplier.of(() -> store.load(pipeline.id()).stream()
                .collect(Collectors.toMap(
                        entry -> new Assignment.Key(entry.agentId(), entry.entityId()), entry -> entry)))::obtain;
    }

    /** Whether each of its targets has the copy that its intent asks for. An intent that asks for none needs none. */
    public boolean has(Entity entity) {
        Intent intent = entity.intent();
        if (intent.mode() == Intent.Mode.NEW) {
            return false;
        }
        return !intent.withCopy() || parts(entity).allMatch(part -> serves(part, intent.request()));
    }

    /** Whether it has ever run: begun a copy, or followed without one. */
    public boolean hasBegun(Entity entity) {
        return parts(entity).anyMatch(entries.get()::containsKey);
    }

    private Stream<Assignment.Key> parts(Entity entity) {
        return Assignment.partsOf(pipeline, entity).map(Assignment::key);
    }

    private boolean serves(Assignment.Key part, long request) {
        SyncStore.Entry entry = entries.get().get(part);
        CopyRecord record = entry == null ? null : entry.as(CopyRecord.class);
        return record != null && record.request() == request && record.isFinished();
    }
}
