package io.millrace.redis.session;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.checkpoint.Finds;
import io.millrace.redis.checkpoint.Recovery;
import io.millrace.redis.checkpoint.Stamp;
import io.millrace.redis.checkpoint.Stored;
import io.millrace.redis.connection.Link;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import java.util.List;

/** One primary, with one hash as the checkpoint. */
final class StandaloneHome implements Home {

    private final Context context;
    private final Link link;
    private final String key;

    StandaloneHome(Context context) {
        this.context = context;
        this.link = context.servers().first();
        this.key = context.key();
    }

    @Override
    public Finds read(Recovery recovery) {
        return recovery.judge(Stored.read(key, link.expect(link.call("HGETALL", key))), context::mayHold);
    }

    @Override
    public Claim claim(Recovery recovery) {
        for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
            link.expect(link.call("WATCH", key));
            Stored claimed = recovery.inRedis(read(recovery));
            link.gate().confirm();
            Request request = new Request().add("MULTI").addAll(claimed.write(key, null));
            int exec = request.count();
            request.add("EXEC").add("WATCH", key).add(Stamp.question(key));
            // The replicas must have the last batch too, which now counts as delivered.
            List<Reply> replies = link.call(context.replicas().waitAfter(request, link));
            replies.forEach(link::expect);
            replies.get(exec).items().forEach(link::expect);
            if (replies.get(exec) instanceof Reply.Items) {
                Fence.expect(key, claimed.stamp(), Stamp.of(replies.get(exec + 2)));
                context.replicas().confirm(replies, link);
                return new Claim(claimed.found(), new FencedWriter(context, claimed));
            }
            // An earlier session's batch slipped in. Trip that session, or a busy one would win every time.
            // The empty transaction ends this connection's own WATCH, which would trip too.
            link.call(new Request().add("MULTI").add("EXEC").add(Stored.touch(key)))
                    .forEach(link::expect);
        }
        throw Fence.takenOver(key).exception();
    }

    @Override
    public Writer plainWriter(Checkpoint start) {
        return new PlainWriter(context, start);
    }

    @Override
    public void drop() {
        link.expect(link.call("DEL", key));
    }
}
