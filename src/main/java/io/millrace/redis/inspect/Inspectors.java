package io.millrace.redis.inspect;

import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Problem;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.Footprint;
import io.millrace.redis.Inspector;
import io.millrace.redis.NoteCipher;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.connection.ServerInfo;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.StructureCommands;
import io.millrace.redis.sweep.Sweep;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What the inspectors share: their connections, which they close, and the account's name for a refusal. */
public record Inspectors(
        ServerConnections servers, InternalKeys own, NoteCipher cipher, String username, Destination destination) {

    public Inspector open(RowShape shape, Path scratch) {
        if (!destination.isVerifiable()) {
            throw new Problem(
                            Problem.Code.NOT_SUPPORTED,
                            "APPEND and invalidate outputs do not mirror a table, so there is nothing to compare.",
                            "Verify covers the outputs whose mode is MIRROR.")
                    .exception();
        }
        if (destination.isStream()) {
            return StreamInspector.open(this, shape, scratch);
        }
        return destination.outputs().isEmpty() ? new HashInspector(this, shape) : new OutputsInspector(this, shape);
    }

    boolean mayEvict() {
        return servers.primaries().stream().map(ServerInfo::ask).anyMatch(ServerInfo::mayEvictAnyKey);
    }

    Sweep sweep(RowShape shape) {
        return new Sweep(servers, own, username, Footprint.of(destination, shape));
    }

    /** Removes the fields that a hash has and should not have. */
    void removeSurplus(byte[] key, Map<String, String> wanted, Map<String, String> actual, CommandBuffer out) {
        actual.keySet().stream()
                .filter(field -> !wanted.containsKey(field))
                .forEach(field -> new Place(Place.Kind.FIELD, key, FieldMaps.bytes(field))
                        .remove(out.begin(destination.partId())));
    }

    static RedisCommand question(Structure structure, Place place) {
        RedisCommand question = RedisCommand.onKey(StructureCommands.reading(structure), place.key());
        return structure.isMember() ? question.withBytes(List.of(place.member())) : question;
    }

    /** Errors about a key's type are the caller's; any other is thrown. */
    List<Reply> read(List<RedisCommand> commands) {
        List<Reply> replies = servers.ask(commands);
        for (int i = 0; i < replies.size(); i++) {
            Reply reply = replies.get(i);
            if (reply.isDenied()) {
                throw new Problem(
                                Problem.Code.PERMISSION,
                                "The Redis account may not run "
                                        + commands.get(i).name() + ", which reading back needs.",
                                AclLine.of(username, List.of(destination)).fix())
                        .exception();
            }
            if (!reply.isWrongType()) {
                servers.first().expect(reply);
            }
        }
        return replies;
    }
}
