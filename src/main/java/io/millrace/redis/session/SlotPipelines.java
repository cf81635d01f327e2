package io.millrace.redis.session;

import io.millrace.redis.CommandBuffer;
import io.millrace.redis.connection.HashSlots;
import io.millrace.redis.connection.Redirect;
import io.millrace.redis.connection.Redirect.RedirectTimeout;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import io.millrace.redis.connection.ServerConnections;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/**
 * Writes one batch's commands to a cluster, in one pipeline for each node. From a slot's first redirect on, all its
 * commands are sent again in order, including those that ran. Otherwise a retry could overtake a later write to its
 * key.
 */
final class SlotPipelines {
    private final SessionContext context;
    private final ServerConnections servers;
    private final CommandBuffer commands;
    private final Consumer<RedisLink> beforeRows;
    private final BatchErrors errors;
    private final BitSet migrating = new BitSet();

    /** @param beforeRows is called with a connection each time before rows are sent on it */
    SlotPipelines(SessionContext context, CommandBuffer commands, Consumer<RedisLink> beforeRows) {
        this.beforeRows = beforeRows;
        this.context = context;
        this.servers = context.servers();
        this.commands = commands;
        this.errors = new BatchErrors(context);
    }

    void write(IntPredicate selected) {
        List<Unit> open = units(selected);
        for (RedirectTimeout redirectTimeout = servers.redirectTimeout(); ; redirectTimeout.pause()) {
            open = pipeline(open);
            errors.throwIfAny();
            if (open.isEmpty()) {
                return;
            }
        }
    }

    /** Groups consecutive commands on one key into a transaction, so that no reader sees half of a row. */
    private List<Unit> units(IntPredicate selected) {
        boolean transacts = context.access().permissions().mayTransact();
        List<Unit> units = new ArrayList<>();
        for (int from = 0; from < commands.count(); ) {
            if (!selected.test(from)) {
                from++;
                continue;
            }
            ByteBuffer key = commands.key(from);
            int to = from + 1;
            while (transacts
                    && to < commands.count()
                    && selected.test(to)
                    && commands.key(to).equals(key)) {
                to++;
            }
            units.add(new Unit(HashSlots.of(key), from, to));
            from = to;
        }
        return units;
    }

    /** Sends the units, and returns those that must be sent again. */
    private List<Unit> pipeline(List<Unit> units) {
        Map<RedisLink, List<Unit>> byLink = new LinkedHashMap<>();
        for (Unit unit : units) {
            if (migrating.get(unit.slot)) {
                sendDuringMigration(unit);
            } else {
                byLink.computeIfAbsent(servers.owner(unit.slot), link -> new ArrayList<>())
                        .add(unit);
            }
        }
        byLink.keySet().forEach(beforeRows);
        Map<RedisLink, RedisLink.Pending> sent = new LinkedHashMap<>();
        byLink.forEach((link, share) -> {
            Request request = new Request();
            share.forEach(unit -> add(unit, request));
            sent.put(link, link.send(request));
        });
        List<Unit> again = new ArrayList<>();
        BitSet redirected = new BitSet();
        sent.forEach((link, pending) -> {
            List<Reply> replies = pending.replies();
            int at = 0;
            for (Unit unit : byLink.getOrDefault(link, List.of())) {
                List<Reply> own = replies.subList(at, at + unit.replies());
                at += unit.replies();
                if (redirected.get(unit.slot) || !ran(unit, own, link)) {
                    redirected.set(unit.slot);
                    again.add(unit);
                }
            }
        });
        return again;
    }

    /** Sends one unit by itself, because each key of a migrating slot may be on either of two nodes. */
    private void sendDuringMigration(Unit unit) {
        for (RedirectTimeout redirectTimeout = servers.redirectTimeout(); ; redirectTimeout.pause()) {
            RedisLink link = servers.owner(unit.slot);
            beforeRows.accept(link);
            List<Reply> replies = link.call(add(unit, new Request()));
            Redirect redirect = Redirect.among(replies, link.address());
            if (redirect != null && redirect.kind() == Redirect.Kind.ASK) {
                link = servers.link(redirect.target());
                beforeRows.accept(link);
                replies = link.call(add(unit, new Request().add("ASKING")));
                link.expect(replies.get(0));
                replies = replies.subList(1, replies.size());
            }
            if (ran(unit, replies, link)) {
                return;
            }
        }
    }

    private boolean ran(Unit unit, List<Reply> replies, RedisLink link) {
        Reply last = replies.get(replies.size() - 1);
        if (servers.hasRedirect(replies, link)) {
            migrating.set(unit.slot, replies.stream().noneMatch(reply -> reply.failedWith("MOVED")));
            return false;
        }
        if (!unit.isTransaction()) {
            errors.row(link, commands, unit.from, last);
            return true;
        }
        for (int row = unit.from; row < unit.to; row++) {
            errors.row(link, commands, row, replies.get(1 + row - unit.from));
            if (last instanceof Reply.Items results) {
                errors.row(link, commands, row, results.items().get(row - unit.from));
            }
        }
        errors.other(link, replies.get(0));
        errors.other(link, last);
        return !(last instanceof Reply.Nil);
    }

    private Request add(Unit unit, Request request) {
        return unit.isTransaction()
                ? request.add("MULTI").add(commands, unit.from, unit.to).add("EXEC")
                : request.add(commands, unit.from, unit.to);
    }

    /** A range of consecutive commands on one key. */
    private record Unit(int slot, int from, int to) {
        boolean isTransaction() {
            return to - from > 1;
        }

        int replies() {
            return isTransaction() ? to - from + 2 : 1;
        }
    }
}
