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

/** One primary, with one hash as the checkpoint. */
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
            // The replicas must have the last batch too, which now counts as delivered.
            List<Reply> replies = link.call(context.replicas().waitAfter(request, link));
            replies.forEach(link::expect);
            replies.get(exec).items().forEach(link::expect);
            if (replies.get(exec) instanceof Reply.Items) {
                CheckpointConflict.expect(key, claimed.version(), CheckpointVersion.of(replies.get(exec + 2)));
                context.replicas().confirm(replies, link);
                return new Claim(claimed.found(), new FencedWriter(context, claimed));
            }
            // An earlier session's batch slipped in. Trip that session, or a busy one would win every time.
            // The empty transaction ends this connection's own WATCH, which would trip too.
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
