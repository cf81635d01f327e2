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
 * 1. MULTI, the rows' commands                         may be sent while the previous batch is still running
 * 2. the checkpoint, EXEC, WATCH it, read its version  are sent once every reply to the previous batch is checked
 * </pre>
 *
 * Every {@code EXEC} thus runs under a {@code WATCH} after which the version was seen to be this session's. If a new
 * session's claim comes before that read, this session stops. If it comes after, Redis drops the transaction, however
 * late that arrives. Sending in two steps lets Redis parse one batch while the replies to the previous one travel.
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
            // A batch that failed stays in flight, so that no later batch can be committed.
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
            // The last batch is marked as confirmed, or a restart would write it again.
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
     * A batch that has been sent but not yet checked.
     *
     * @param ahead the request with the rows, if it was sent before the rest
     * @param exec the index of the reply to {@code EXEC} among the replies to {@code commit}
     */
    private record InFlight(
            CommandBuffer commands,
            StoredCheckpoint next,
            RedisLink.@Nullable Pending ahead,
            RedisLink.Pending commit,
            int exec) {}
}
