package io.millrace.redis.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.model.change.Position;
import io.millrace.redis.Batch;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.PushOrder;
import io.millrace.redis.connection.HashSlots;
import io.millrace.redis.connection.Redirect.RedirectTimeout;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import io.millrace.redis.connection.ServerConnections;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Pushes to lists in a cluster exactly once. The checkpoint is written after the rows there, so a batch may be
 * repeated. Each list therefore has a mark in its own slot, which is written in one transaction with the pushes and
 * names the last row that the list got. Rows up to that one are skipped.
 */
final class ListPushes {

    private final SessionContext context;
    private final ServerConnections servers;
    private final Batch batch;
    private final CommandBuffer commands;

    ListPushes(SessionContext context, Batch batch) {
        this.context = context;
        this.servers = context.servers();
        this.batch = batch;
        this.commands = batch.commands();
    }

    void write() {
        Map<PartList, List<Integer>> byList = new LinkedHashMap<>();
        for (int command = 0; command < commands.count(); command++) {
            if (commands.stage(command) == CommandBuffer.Stage.PUSH) {
                byList.computeIfAbsent(
                                new PartList(commands.partId(command), commands.key(command)),
                                list -> new ArrayList<>())
                        .add(command);
            }
        }
        byList.forEach((list, pushes) -> {
            RedirectTimeout redirectTimeout = servers.redirectTimeout();
            while (!push(list, pushes)) {
                redirectTimeout.pause();
            }
        });
    }

    /** Returns false if nothing ran, because the slot is migrating or another writer changed the marks. */
    private boolean push(PartList list, List<Integer> pushes) {
        int slot = HashSlots.of(list.key);
        String marks = HashSlots.keyIn(slot, context.key() + ":lists");
        String field = list.partId + " " + new String(CommandBuffer.bytes(list.key), ISO_8859_1);
        RedisLink link = servers.owner(slot);
        List<Reply> read = link.call(new Request().add("WATCH", marks).add("HMGET", marks, field));
        if (servers.hasRedirect(read, link)) {
            return false;
        }
        read.forEach(link::expect);
        String mark = read.get(1).items().get(0).text();
        long copyId = batch.copyId(list.partId);
        PushOrder had = pushOrderIn(mark, copyId);
        List<Integer> due = pushes.stream()
                .filter(command -> had == null || commands.pushOrder(command).isAfter(had))
                .toList();
        Request request = new Request().add("MULTI");
        due.forEach(command -> request.add(commands, command, command + 1));
        request.add(
                "HSET",
                marks,
                field,
                due.isEmpty() ? mark : markOf(copyId, commands.pushOrder(due.get(due.size() - 1))));
        List<Reply> replies = link.call(request.add("EXEC"));
        Reply exec = replies.get(replies.size() - 1);
        if (exec instanceof Reply.Nil || servers.hasRedirect(replies, link)) {
            return false;
        }
        if (exec.items().stream().anyMatch(Reply.Failure.class::isInstance)) {
            // The key is of another type, so no push ran. The mark was still written, and is put back.
            link.expect(link.call("HSET", marks, field, mark));
        }
        BatchErrors errors = new BatchErrors(context);
        errors.other(link, replies.get(0));
        errors.mixed(link, commands, due, replies.subList(1, replies.size()));
        errors.mixed(link, commands, due, exec.items());
        errors.throwIfAny();
        return true;
    }

    private static String markOf(long copyId, PushOrder pushOrder) {
        return "1 " + copyId + " " + pushOrder.position() + " " + pushOrder.number();
    }

    /**
     * Parses a mark, whose first word is the format's version. It returns null if the list has nothing of that copy.
     */
    private static @Nullable PushOrder pushOrderIn(String mark, long copyId) {
        if (!mark.startsWith("1 " + copyId + " ")) {
            return null;
        }
        String[] words = mark.split(" ", 4);
        return new PushOrder(Position.parse(words[2]), Long.parseLong(words[3]));
    }

    private record PartList(String partId, ByteBuffer key) {}
}
