package io.millrace.target.session;

import io.millrace.target.Batch;
import io.millrace.target.Destination;
import io.millrace.target.access.Access;
import io.millrace.target.access.Replicas;
import io.millrace.target.checkpoint.Doubt;
import io.millrace.target.connection.Command;
import io.millrace.target.connection.Reply;
import io.millrace.target.connection.Servers;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What the parts of one session share.
 *
 * @param key the checkpoint's
 * @param streams the stream of each appending entity, by its id
 */
record Context(Servers servers, String key, Access access, Replicas replicas, Map<String, String> streams) {
    static Context of(Servers servers, String key, Access access, Collection<Destination> destinations) {
        return new Context(
                servers,
                key,
                access,
                Replicas.of(destinations),
                destinations.stream()
                        .filter(Destination::appends)
                        .collect(Collectors.toMap(Destination::entityId, Destination::streamKey, (one, same) -> one)));
    }

    List<Doubt> doubts(Batch batch) {
        return batch.fallback().entrySet().stream()
                .map(entry -> new Doubt(entry.getKey(), entry.getValue(), streams.getOrDefault(entry.getKey(), "")))
                .toList();
    }

    /** No, if the account may not ask: entries that come twice are better than a gap. */
    boolean isStream(String stream) {
        Reply type = servers.ask(List.of(Command.of("TYPE", stream))).get(0);
        return !type.isDenied() && servers.first().expect(type).text().equals("stream");
    }

    Verdict verdict() {
        return new Verdict(this);
    }
}
