package io.millrace.engine.route;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.WrittenKeys;
import io.millrace.redis.Destination;
import io.millrace.redis.Footprint;
import io.millrace.util.Sha256;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Stores which Redis keys deleted entities have written. Their data stays in Redis, so the first copy of an entity that
 * takes over such keys must replace and sweep them, as a second copy would. An entity that is added again also removes
 * the keys that it no longer writes, as it would after an edit.
 */
@Component
public class RetiredKeys {
    private final JdbcClient jdbc;
    private final SyncStateTable syncState;

    public RetiredKeys(JdbcClient jdbc) {
        this.jdbc = jdbc;
        syncState = new SyncStateTable(jdbc);
    }

    /**
     * Stores the keys that a change to the pipeline gives up. It must be called in the transaction that makes the
     * change. A deleted pipeline is passed as one without entities.
     */
    public void recordChange(Pipeline before, Pipeline after) {
        check(before, after);
        new RetiredExclusions(jdbc).recordChange(before, after);
        Map<RoutePart.Key, RoutePart> staying = byKey(after);
        RoutePart.partsOf(before)
                .filter(part -> givesUpKeys(part, staying.get(part.key())))
                .forEach(part -> written(before, part)
                        .ifPresent(record -> retire(
                                before.id(),
                                part,
                                record,
                                before.agent(part.route().targetId()),
                                List.of())));
    }

    /**
     * Adds the keys of a deleted part's last copy, once the part has stopped writing. Delivery learns of a deletion
     * only after its commit, so {@link #recordChange} misses a copy that began to write in between.
     */
    public void recordLastCopy(String pipelineId, RoutePart part, CopyRecord record, Agent target) {
        List<Footprint> known = leftBy(part, target);
        if (!known.contains(record.footprint())) {
            retire(pipelineId, part, record, target, known);
        }
    }

    /**
     * Refuses a change in which an entity stays on a target but no longer mirrors anything there. Only a mirror's copy
     * removes keys, so the old keys would stay, stale and with any column that the change excludes.
     */
    public void check(Pipeline before, Pipeline after) {
        Map<RoutePart.Key, RoutePart> staying = byKey(after);
        Set<RoutePart.Key> routes =
                staying.values().stream().map(RetiredKeys::routeOf).collect(Collectors.toSet());
        RoutePart.partsOf(before)
                .filter(part -> part.destination().role() == Destination.Role.MIRROR)
                .filter(part -> !staying.containsKey(part.key()) && routes.contains(routeOf(part)))
                .filter(part -> written(before, part).isPresent())
                .findFirst()
                .ifPresent(part -> {
                    String keys = part.destination()
                            .writtenKeys()
                            .map(written -> Refusal.quote(written.pattern()))
                            .distinct()
                            .collect(Collectors.joining(", "));
                    throw Refusal.conflict(
                            "The entity " + Refusal.quote(part.entity().name())
                                    + " would have no mirrored output left, so nothing would update or remove its keys "
                                    + keys + ".",
                            "Keep one mirrored output. Or delete the entity, remove those keys from Redis, and add it"
                                    + " again with the new outputs.");
                });
    }

    /**
     * Returns the part's copy record if the part has written to Redis. If it never wrote, whatever is under its keys
     * belongs to someone else.
     */
    private Optional<CopyRecord> written(Pipeline pipeline, RoutePart part) {
        return syncState
                .record(pipeline.id(), part.key())
                .filter(record -> record.phase() != CopyRecord.Phase.UNTOUCHED);
    }

    /**
     * A mirror that stays in the pipeline keeps its earlier keys in its copy record. A part that appends does not, so
     * its keys are retired when its outputs change.
     */
    private static boolean givesUpKeys(RoutePart part, @Nullable RoutePart next) {
        return next == null
                || (part.appends()
                        && !part.destination()
                                .outputs()
                                .equals(next.destination().outputs()));
    }

    private static RoutePart.Key routeOf(RoutePart part) {
        return new RoutePart.Key(part.route().targetId(), part.entity().id());
    }

    private static Map<RoutePart.Key, RoutePart> byKey(Pipeline pipeline) {
        return RoutePart.partsOf(pipeline).collect(Collectors.toMap(RoutePart::key, part -> part));
    }

    /** Returns the footprints that the part's entity left in the target's Redis before it was last deleted. */
    public List<Footprint> leftBy(RoutePart part, Agent target) {
        return jdbc.sql("SELECT footprints FROM retired_footprints WHERE digest = ?")
                .param(identity(part, target))
                .query(String.class)
                .optional()
                .map(json -> List.of(SyncStateTable.JSON.readValue(json, Footprint[].class)))
                .orElse(List.of());
    }

    public boolean includeKeysOf(RoutePart part, Agent target) {
        List<String> digests = digests(part.destination(), target);
        boolean replaces = part.destination().isStream() || part.destination().role() == Destination.Role.MIRROR;
        return replaces
                && jdbc.sql("SELECT count(*) FROM retired_keys WHERE digest IN (:digests)")
                                .param("digests", digests)
                                .query(Long.class)
                                .single()
                        > 0;
    }

    private void retire(String pipelineId, RoutePart part, CopyRecord record, Agent target, List<Footprint> known) {
        // A held entity may have been saved with other keys than those that it wrote.
        Destination saved = part.destination();
        Destination written = saved.isStream()
                ? saved
                : new Destination(
                        saved.partId(),
                        saved.entityName(),
                        saved.kind(),
                        record.footprint().naming(),
                        saved.settings(),
                        record.footprint().outputs());
        digests(written, target)
                .forEach(digest -> jdbc.sql("INSERT INTO retired_keys (digest) VALUES (?) ON CONFLICT DO NOTHING")
                        .param(digest)
                        .update());
        if (part.destination().role() != Destination.Role.MIRROR) {
            return;
        }
        List<Footprint> footprints = Stream.of(known, record.earlier().left(), List.of(record.footprint()))
                .flatMap(List::stream)
                .distinct()
                .toList();
        jdbc.sql("INSERT INTO retired_footprints (digest, pipeline_id, footprints)"
                        + " SELECT ?, id, ? FROM pipelines WHERE id = ?"
                        + " ON CONFLICT (digest) DO UPDATE SET footprints = excluded.footprints")
                .params(identity(part, target), SyncStateTable.JSON.writeValueAsString(footprints), pipelineId)
                .update();
    }

    /**
     * Identifies an entity on a target across a deletion. The target's id is included, because an entity of the same
     * name in another pipeline may mirror another database. So are the target's addresses, because keys of the same
     * form in another Redis were never this entity's.
     */
    private static String identity(RoutePart part, Agent target) {
        return digest(String.join(
                "\n",
                target.id(),
                SharedKeySpace.namesOf(target).toString(),
                part.destination().role().name(),
                part.entity().table().toString(),
                part.entity().name()));
    }

    private static String digest(String text) {
        return HexFormat.of().formatHex(Sha256.of(text));
    }

    /**
     * Returns a digest for each key pattern that the part writes. A truncate marker clears only one entity of a stream,
     * so a stream's digest includes the entity's name. Other keys match whichever entity wrote them.
     */
    private static List<String> digests(Destination part, Agent target) {
        String owner = part.isStream() ? part.entityName() : "";
        // Appended keys count as mirrored ones, since a mirror that takes them over has to sweep them.
        WrittenKeys.Kind kind = part.isStream() ? WrittenKeys.Kind.STREAM : WrittenKeys.Kind.MIRRORED;
        return part.writtenKeys()
                .filter(keys -> keys.kind() != WrittenKeys.Kind.INVALIDATED)
                .flatMap(keys -> SharedKeySpace.namesOf(target).stream()
                        .map(redis -> String.join("\n", redis, kind.name(), keys.pattern(), owner)))
                .map(RetiredKeys::digest)
                .distinct()
                .toList();
    }
}
