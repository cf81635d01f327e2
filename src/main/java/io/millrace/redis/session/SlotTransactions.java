package io.millrace.redis.session;

import io.millrace.redis.Commands;
import io.millrace.redis.checkpoint.Stamp;
import io.millrace.redis.checkpoint.Stored;
import io.millrace.redis.connection.Link;
import io.millrace.redis.connection.Patience;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import io.millrace.redis.connection.Servers;
import io.millrace.redis.connection.Slots;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Changes checkpoints in a cluster, each in a transaction with the entries for its slot, and only if it still has the
 * stamp that is expected. {@code EXEC} ends every {@code WATCH} of its connection, so a node takes one at a time. A
 * transaction that meets a migration has not run, and waits until the slot has one owner again.
 */
final class SlotTransactions {
    private static final Commands NO_COMMANDS = new Commands(0);

    private final Context context;
    private final Servers servers;

    SlotTransactions(Context context) {
        this.context = context;
        this.servers = context.servers();
    }

    void run(List<Step> steps) {
        run(steps, NO_COMMANDS);
    }

    void run(List<Step> steps, Commands commands) {
        List<Step> open = steps;
        for (Patience patience = servers.patience(); ; patience.pause()) {
            Map<Link, Queue<Step>> queues = new LinkedHashMap<>();
            for (Step step : open) {
                queues.computeIfAbsent(servers.owner(Slots.of(step.key)), link -> new ArrayDeque<>())
                        .add(step);
            }
            open = new ArrayList<>();
            while (!queues.isEmpty()) {
                Map<Link, Step> round = new LinkedHashMap<>();
                queues.forEach((link, queue) -> round.put(link, queue.remove()));
                queues.values().removeIf(Queue::isEmpty);
                commit(watch(round, open), commands, open);
            }
            if (open.isEmpty()) {
                return;
            }
        }
    }

    /** Returns those that may go on. */
    private List<Attempt> watch(Map<Link, Step> round, List<Step> again) {
        List<Attempt> reads = new ArrayList<>();
        round.forEach((link, step) -> reads.add(new Attempt(
                link, step, link.send(new Request().add("WATCH", step.key).add(Stamp.question(step.key))))));
        List<Attempt> watched = new ArrayList<>();
        for (Attempt read : reads) {
            List<Reply> replies = read.pending.replies();
            if (servers.hasRedirect(replies, read.link)) {
                again.add(read.step);
            } else {
                replies.forEach(read.link::expect);
                Fence.expect(read.step.key, read.step.expected, Stamp.of(replies.get(1)));
                watched.add(read);
            }
        }
        return watched;
    }

    private void commit(List<Attempt> watched, Commands commands, List<Step> again) {
        List<Attempt> commits = new ArrayList<>();
        for (Attempt read : watched) {
            Step step = read.step;
            Request request = new Request().add("MULTI");
            step.rows.forEach(row -> request.add(commands, row, row + 1));
            request.addAll(step.next.write(step.key, step.previous)).add("EXEC");
            commits.add(new Attempt(
                    read.link, step, read.link.send(context.replicas().waitAfter(request, read.link))));
        }
        Verdict verdict = context.verdict();
        List<Attempt> committed = new ArrayList<>();
        for (Attempt commit : commits) {
            List<Reply> replies = context.replicas().withoutWait(commit.pending.replies());
            Reply exec = replies.get(replies.size() - 1);
            if (exec instanceof Reply.Nil || servers.hasRedirect(replies, commit.link)) {
                again.add(commit.step);
            } else {
                verdict.own(commit.link, replies.get(0));
                verdict.some(commit.link, commands, commit.step.rows, replies.subList(1, replies.size()));
                verdict.some(commit.link, commands, commit.step.rows, exec.items());
                committed.add(commit);
            }
        }
        verdict.enforce();
        committed.forEach(commit -> context.replicas().confirm(commit.pending.replies(), commit.link));
    }

    /**
     * @param previous null to replace the whole hash
     * @param rows which of the batch's commands go with it
     */
    record Step(String key, Stamp expected, @Nullable Stored previous, Stored next, List<Integer> rows) {
        static Step replacing(String key, @Nullable Stored found, Stored next) {
            return new Step(key, found == null ? Stamp.NONE : found.stamp(), null, next, List.of());
        }

        static Step following(String key, Stored previous, Stored next, List<Integer> rows) {
            return new Step(key, previous.stamp(), previous, next, rows);
        }
    }

    private record Attempt(Link link, Step step, Link.Pending pending) {}
}
