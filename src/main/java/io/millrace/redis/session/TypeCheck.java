package io.millrace.redis.session;

import io.millrace.model.problem.Problem;
import io.millrace.redis.Batch;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.access.AccessCheck;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.format.Structure;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks the types of the keys of parts with lists, and of dead letters, before a batch is sent. If one push met a key
 * of another type, Redis would still run the others, and neither repeating the batch nor going on would be right.
 */
record TypeCheck(SessionContext context) {

    boolean concerns(Batch batch) {
        return batch.commands().mayHave(CommandBuffer.Stage.DEAD_LETTER)
                || !Collections.disjoint(batch.fallback().keySet(), context.withLists());
    }

    /** Returns a refusal for each part that would write to a key of another type, by part id. */
    Map<String, Problem> refusals(CommandBuffer commands) {
        Map<String, Problem> refusals = new LinkedHashMap<>();
        Map<ByteBuffer, Wanted> byKey = new LinkedHashMap<>();
        for (int command = 0; command < commands.count(); command++) {
            String partId = commands.partId(command);
            String type =
                    context.withLists().contains(partId) || commands.stage(command) == CommandBuffer.Stage.DEAD_LETTER
                            ? Structure.keyType(commands.name(command))
                            : "";
            if (!type.isEmpty()) {
                Wanted wanted = new Wanted(partId, CommandBuffer.bytes(commands.key(command)), type);
                Wanted earlier = byKey.putIfAbsent(commands.key(command), wanted);
                if (earlier != null && !earlier.type.equals(type)) {
                    refusals.putIfAbsent(partId, wanted.problem());
                }
            }
        }
        // SET replaces a key of any type.
        List<Wanted> asked = byKey.values().stream()
                .filter(wanted -> !wanted.type.equals(Structure.STRING.redisType()))
                .toList();
        List<Reply> types = context.servers()
                .call(asked.stream()
                        .map(wanted -> RedisCommand.onKey("TYPE", wanted.key))
                        .toList());
        for (int i = 0; i < asked.size(); i++) {
            Wanted wanted = asked.get(i);
            if (!List.of(wanted.type, "none", "").contains(types.get(i).text())) {
                refusals.putIfAbsent(wanted.partId, wanted.problem());
            }
        }
        return refusals;
    }

    private record Wanted(String partId, byte[] key, String type) {

        Problem problem() {
            return AccessCheck.wrongType(BatchErrors.shown(ByteBuffer.wrap(key)), type);
        }
    }
}
