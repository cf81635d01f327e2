package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Destination;
import io.millrace.redis.access.AccessCheck;
import io.millrace.redis.access.ReplicaAcknowledgement;
import io.millrace.redis.checkpoint.StoredCheckpoint.UnconfirmedBatch;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the parts of one session share.
 *
 * @param key the checkpoint's
 * @param streams the stream of each appending entity, by its id
 * @param withLists the ids of the entities that push to lists
 * @param withLookUps those of the entities that mirror outputs
 */
record SessionContext(
        ServerConnections servers,
        String key,
        AccessCheck access,
        ReplicaAcknowledgement replicas,
        Map<String, String> streams,
        Set<String> withLists,
        Set<String> withLookUps) {
    static SessionContext of(
            ServerConnections servers, String key, AccessCheck access, Collection<Destination> destinations) {
        return new SessionContext(
                servers,
                key,
                access,
                ReplicaAcknowledgement.of(destinations),
                destinations.stream()
                        .filter(Destination::isStream)
                        .collect(Collectors.toMap(Destination::partId, Destination::streamKey, (one, same) -> one)),
                destinations.stream()
                        .filter(Destination::hasList)
                        .map(Destination::partId)
                        .collect(Collectors.toSet()),
                destinations.stream()
                        .filter(destination -> destination.role() == Destination.Role.MIRROR
                                && !destination.outputs().isEmpty())
                        .map(Destination::partId)
                        .collect(Collectors.toSet()));
    }

    List<UnconfirmedBatch> unconfirmedBatches(Batch batch) {
        Set<String> appending =
                batch.fallback().keySet().stream().filter(streams::containsKey).collect(Collectors.toSet());
        Map<String, Long> lastEntries = LastEntries.checksums(batch.commands(), appending);
        return batch.fallback().entrySet().stream()
                .map(entry -> new UnconfirmedBatch(
                        entry.getKey(),
                        entry.getValue(),
                        withLists.contains(entry.getKey())
                                ? UnconfirmedBatch.CHECKED
                                : streams.getOrDefault(entry.getKey(), ""),
                        lastEntries.getOrDefault(entry.getKey(), UnconfirmedBatch.NO_ENTRY)))
                .toList();
    }

    /** No, if the account may not ask: entries that come twice are better than a gap. */
    boolean mayHaveReached(UnconfirmedBatch unconfirmed) {
        if (unconfirmed.stream().equals(UnconfirmedBatch.CHECKED)) {
            return true;
        }
        Reply type = servers.call(List.of(RedisCommand.of("TYPE", unconfirmed.stream())))
                .get(0);
        return !type.isDenied()
                && servers.first().expect(type).text().equals("stream")
                && !LastEntries.neverReached(servers, unconfirmed);
    }
}
