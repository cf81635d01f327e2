package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes batches to one primary with no checkpoint in Redis. Each is a transaction if the account may run those. */
final class PlainWriter implements BatchWriter {
    private final SessionContext context;
    private final RedisLink link;
    private final boolean transacts;
    private Checkpoint verified;
    private @Nullable InFlight inFlight;

    PlainWriter(SessionContext context, Checkpoint start) {
        this.context = context;
        this.link = context.servers().first();
        this.transacts = context.access().permissions().mayTransact();
        this.verified = start;
    }

    @Override
    public Checkpoint checkpoint() {
        return verified;
    }

    @Override
    public void send(Batch batch) {
        await();
        CommandBuffer commands = batch.commands();
        Request request = new Request();
        if (transacts) {
            request.add("MULTI").add(commands, 0, commands.count()).add("EXEC");
        } else {
            request.add(commands, 0, commands.count());
        }
        inFlight = new InFlight(batch, link.send(context.replicas().waitAfter(request, link)));
    }

    @Override
    public void await() {
        if (inFlight == null) {
            return;
        }
        CommandBuffer commands = inFlight.batch.commands();
        List<Reply> replies = inFlight.pending.replies();
        BatchErrors errors = new BatchErrors(context);
        errors.rows(link, commands, replies, transacts ? 1 : 0);
        if (transacts) {
            Reply exec = replies.get(1 + commands.count());
            errors.other(link, replies.get(0));
            errors.other(link, exec);
            if (exec instanceof Reply.Nil) {
                throw CheckpointConflict.disturbed().exception();
            }
            if (exec instanceof Reply.Items results) {
                errors.rows(link, commands, results.items(), 0);
            }
        }
        errors.throwIfAny();
        context.replicas().confirm(replies, link);
        verified = verified.after(inFlight.batch);
        inFlight = null;
    }

    @Override
    public void check() {}

    private record InFlight(Batch batch, RedisLink.Pending pending) {}
}
