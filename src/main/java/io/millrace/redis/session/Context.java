package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Destination;
import io.millrace.redis.access.Access;
import io.millrace.redis.access.Replicas;
import io.millrace.redis.checkpoint.Doubt;
import io.millrace.redis.connection.Command;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Servers;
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
record Context(
        Servers servers,
        String key,
        Access access,
        Replicas replicas,
        Map<String, String> streams,
        Set<String> withLists,
        Set<String> withLookUps) {
    static Context of(Servers servers, String key, Access access, Collection<Destination> destinations) {
        return new Context(
                servers,
                key,
                access,
                Replicas.of(destinations),
                destinations.stream()
                        .filter(Destination::isStream)
                        .collect(Collectors.toMap(Destination::entityId, Destination::streamKey, (one, same) -> one)),
                destinations.stream()
                        .filter(Destination::hasList)
                        .map(Destination::entityId)
                        .collect(Collectors.toSet()),
                destinations.stream()
                        .filter(destination -> destination.role() == Destination.Role.MIRROR
                                && !destination.outputs().isEmpty())
                        .map(Destination::entityId)
                        .collect(Collectors.toSet()));
    }

    List<Doubt> doubts(Batch batch) {
        Set<String> appending =
                batch.fallback().keySet().stream().filter(streams::containsKey).collect(Collectors.toSet());
        Map<String, Long> lastEntries = LastEntries.checksums(batch.commands(), appending);
        return batch.fallback().entrySet().stream()
                .map(entry -> new Doubt(
                        entry.getKey(),
                        entry.getValue(),
                        withLists.contains(entry.getKey()) ? Doubt.CHECKED : streams.getOrDefault(entry.getKey(), ""),
                        lastEntries.getOrDefault(entry.getKey(), Doubt.NO_ENTRY)))
                .toList();
    }

    /** No, if the account may not ask: entries that come twice are better than a gap. */
    boolean mayHold(Doubt doubt) {
        if (doubt.stream().equals(Doubt.CHECKED)) {
            return true;
        }
        Reply type = servers.ask(List.of(Command.of("TYPE", doubt.stream()))).get(0);
        return !type.isDenied()
                && servers.first().expect(type).text().equals("stream")
                && !LastEntries.neverHeld(servers, doubt);
    }

    Verdict verdict() {
        return new Verdict(this);
    }
}
