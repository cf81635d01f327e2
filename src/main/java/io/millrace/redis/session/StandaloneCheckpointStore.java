package io.millrace.redis.session;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.checkpoint.CheckpointRecovery;
import io.millrace.redis.checkpoint.CheckpointVersion;
import io.millrace.redis.checkpoint.RecoveredCheckpoint;
import io.millrace.redis.checkpoint.StoredCheckpoint;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import java.util.List;

/** Keeps the checkpoint as one hash on a single primary. */
final class StandaloneCheckpointStore implements CheckpointStore {

    private final SessionContext context;
    private final RedisLink link;
    private final String key;

    StandaloneCheckpointStore(SessionContext context) {
        this.context = context;
        this.link = context.servers().first();
        this.key = context.key();
    }

    @Override
    public RecoveredCheckpoint read(CheckpointRecovery recovery) {
        return recovery.recover(
                context.servers().read(StoredCheckpoint.read(key)).checked().orElse(null), context::mayHaveReached);
    }

    @Override
    public Claim claim(CheckpointRecovery recovery) {
        for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
            link.expect(link.call("WATCH", key));
            StoredCheckpoint claimed = recovery.inRedis(read(recovery));
            link.leaseGuard().confirm();
            Request request = new Request().add("MULTI").addAll(claimed.write(key, null));
            int exec = request.count();
            request.add("EXEC").add("WATCH", key).add(CheckpointVersion.readCommand(key));
            // The claim waits for the replicas, since it makes the last batch count as delivered.
            List<Reply> replies = link.call(context.replicas().waitAfter(request, link));
            replies.forEach(link::expect);
            replies.get(exec).items().forEach(link::expect);
            if (replies.get(exec) instanceof Reply.Items) {
                CheckpointConflict.expect(key, claimed.version(), CheckpointVersion.of(replies.get(exec + 2)));
                context.replicas().confirm(replies, link);
                return new Claim(claimed.found(), new FencedWriter(context, claimed));
            }
            // An earlier session's batch ran between the read and the claim. Touching the checkpoint aborts that
            // session, which would otherwise win every time if it is busy. The empty transaction first ends this
            // connection's own WATCH, which the touch would trip too.
            link.call(new Request().add("MULTI").add("EXEC").add(StoredCheckpoint.touch(key)))
                    .forEach(link::expect);
        }
        throw CheckpointConflict.takenOver(key).exception();
    }

    @Override
    public BatchWriter plainWriter(Checkpoint start) {
        return new PlainWriter(context, start);
    }

    @Override
    public void drop() {
        link.expect(link.call("DEL", key));
    }
}
