package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.checkpoint.CheckpointVersion;
import io.millrace.redis.checkpoint.StoredCheckpoint;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes each batch and its checkpoint in one transaction on one primary.
 *
 * <pre>
 * MULTI, the rows' commands                       may leave while the batch before is still running
 * the checkpoint, EXEC, WATCH it, read its stamp  leave once every reply to the batch before is checked
 * </pre>
 *
 * So every {@code EXEC} runs under a {@code WATCH} after which the stamp was seen to be ours. A new session's claim
 * either comes before that read, and this one stops, or after it, and Redis drops the transaction, however late it
 * arrives. Meanwhile Redis parses one batch while the replies to the other travel.
 */
final class FencedWriter implements BatchWriter {
    private final SessionContext context;
    private final RedisLink link;
    private final String key;
    private StoredCheckpoint verified;
    private @Nullable InFlight inFlight;

    FencedWriter(SessionContext context, StoredCheckpoint claimed) {
        this.context = context;
        this.link = context.servers().first();
        this.key = context.key();
        this.verified = claimed;
    }

    @Override
    public Checkpoint checkpoint() {
        return verified.checkpoint();
    }

    @Override
    public void send(Batch batch) {
        Checkpoint before = (inFlight == null ? verified : inFlight.next).checkpoint();
        send(batch.commands(), StoredCheckpoint.of(before.after(batch), context.unconfirmedBatches(batch)));
    }

    private void send(CommandBuffer commands, StoredCheckpoint next) {
        Request request = new Request().add("MULTI").add(commands, 0, commands.count());
        RedisLink.Pending ahead = null;
        if (inFlight != null && !inFlight.commit.isDone()) {
            ahead = link.send(request);
            request = new Request();
        }
        await();
        int exec = request.addAll(next.write(key, verified)).count();
        request.add("EXEC").add("WATCH", key).add(CheckpointVersion.readCommand(key));
        inFlight =
                new InFlight(commands, next, ahead, link.send(context.replicas().waitAfter(request, link)), exec);
    }

    @Override
    public void await() {
        if (inFlight != null) {
            // It stays in flight if it failed, so that nothing can be committed behind it.
            verify(inFlight);
            verified = inFlight.next;
            inFlight = null;
        }
    }

    @Override
    public void check() {
        if (verified.unconfirmedBatches().isEmpty()) {
            Reply version = link.call(new Request().add(CheckpointVersion.readCommand(key)))
                    .get(0);
            CheckpointConflict.expect(key, verified.version(), CheckpointVersion.of(link.expect(version)));
        } else {
            // Or a restart would write the last batch again.
            send(new CommandBuffer(0), verified.confirmed());
            await();
        }
    }

    private void verify(InFlight sent) {
        List<Reply> replies = sent.commit.replies();
        List<Reply> queued = sent.ahead == null ? replies : sent.ahead.replies();
        Reply exec = replies.get(sent.exec);
        int rows = sent.commands.count();

        BatchErrors errors = new BatchErrors(context);
        errors.other(link, queued.get(0));
        errors.rows(link, sent.commands, queued, 1);
        replies.subList(sent.ahead == null ? 1 + rows : 0, sent.exec + 3).forEach(reply -> errors.other(link, reply));
        if (exec instanceof Reply.Items results) {
            errors.rows(link, sent.commands, results.items(), 0);
            results.items().subList(rows, results.items().size()).forEach(reply -> errors.other(link, reply));
        }
        errors.throwIfAny();

        CheckpointVersion version = CheckpointVersion.of(replies.get(sent.exec + 2));
        if (exec instanceof Reply.Nil) {
            CheckpointConflict.expect(key, verified.version(), version);
            throw CheckpointConflict.disturbed().exception();
        }
        CheckpointConflict.expect(key, sent.next.version(), version);
        context.replicas().confirm(replies, link);
    }

    /**
     * @param ahead the first half, if it left by itself
     * @param exec where the reply to {@code EXEC} stands among those to {@code commit}
     */
    private record InFlight(
            CommandBuffer commands,
            StoredCheckpoint next,
            RedisLink.@Nullable Pending ahead,
            RedisLink.Pending commit,
            int exec) {}
}
