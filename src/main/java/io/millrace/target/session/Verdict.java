package io.millrace.target.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.Problem;
import io.millrace.target.Commands;
import io.millrace.target.RefusedException;
import io.millrace.target.access.Access;
import io.millrace.target.connection.Link;
import io.millrace.target.connection.Problems;
import io.millrace.target.connection.Reply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gathers the errors among a batch's replies, and tells those of single entities from those of the whole server. */
final class Verdict {
    private static final int MAX_KEY_SHOWN = 200;

    private final Context context;
    private final Map<String, Problem> byEntity = new LinkedHashMap<>();
    private @Nullable Problem general;

    Verdict(Context context) {
        this.context = context;
    }

    /** The replies to all the entities' commands, which start at that index. */
    void rows(Link link, Commands commands, List<Reply> replies, int first) {
        for (int command = 0; command < commands.count(); command++) {
            row(link, commands, command, replies.get(first + command));
        }
    }

    /** The reply to one of an entity's commands, as it was queued or as it ran. */
    void row(Link link, Commands commands, int command, Reply reply) {
        if (!(reply instanceof Reply.Failure failure)) {
            return;
        }
        String entityId = commands.entityId(command);
        if (!reply.failedWith("WRONGTYPE") && !reply.failedWith("ERR") && !reply.isDenied()) {
            own(link, reply);
        } else if (!byEntity.containsKey(entityId)) {
            String key = UTF_8.decode(commands.key(command)).toString();
            key = key.length() > MAX_KEY_SHOWN ? key.substring(0, MAX_KEY_SHOWN) + "..." : key;
            byEntity.put(entityId, refusal(key, context.streams().containsKey(entityId), failure));
        }
    }

    /** The reply to any other command. */
    void own(Link link, Reply reply) {
        if (general == null && reply instanceof Reply.Failure failure) {
            general = Problems.of(link.address(), failure);
        }
    }

    /** Refusals come first: the next session needs them to settle the batch. */
    void enforce() {
        if (!byEntity.isEmpty()) {
            throw new RefusedException(byEntity);
        }
        if (general != null) {
            throw general.exception();
        }
    }

    private Problem refusal(String key, boolean appends, Reply.Failure failure) {
        if (failure.failedWith("WRONGTYPE")) {
            return Access.foreignKey(key, appends ? "stream" : "hash");
        }
        String message = "Redis refused to write the key '" + key + "': " + failure.message() + ".";
        return failure.isDenied()
                ? new Problem(
                        Problem.Code.PERMISSION,
                        message,
                        context.access().line().advice())
                : new Problem(
                        Problem.Code.TARGET_ERROR,
                        message,
                        "Repair or delete that key, or change the entity's settings.");
    }
}
