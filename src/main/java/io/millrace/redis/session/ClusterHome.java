package io.millrace.redis.session;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Session;
import io.millrace.redis.checkpoint.Finds;
import io.millrace.redis.checkpoint.Recovery;
import io.millrace.redis.checkpoint.ShardMerge;
import io.millrace.redis.checkpoint.Stored;
import io.millrace.redis.connection.Link;
import io.millrace.redis.connection.Request;
import java.util.List;

/** A cluster, where a transaction cannot leave its slot, and each shard can fail by itself. */
final class ClusterHome implements Home {
    private final Context context;
    private final boolean appends;

    ClusterHome(Context context, boolean appends) {
        this.context = context;
        this.appends = appends;
    }

    @Override
    public Finds read(Recovery recovery) {
        return merge(readAll(), Survey.of(context.servers()), recovery);
    }

    @Override
    public Claim claim(Recovery recovery) {
        for (int attempt = 1; ; attempt++) {
            ClusterCheckpoints found = readAll();
            Survey survey = Survey.of(context.servers());
            context.servers().first().gate().confirm();
            try {
                return claim(found, survey, recovery.inRedis(merge(found, survey, recovery)));
            } catch (ProblemException e) {
                // An earlier session's batch slipped in.
                if (e.problem().code() != Problem.Code.CONFLICT || attempt == CLAIM_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private Claim claim(ClusterCheckpoints found, Survey survey, Stored claimed) {
        ClusterWriter.Shards shards;
        if (appends) {
            StreamShards streams = new StreamShards(context, claimed);
            found.replace(streams.root(), streams.parts());
            shards = streams;
        } else {
            Stored root = claimed.withTopology(survey.topology())
                    .withParts(MirrorShards.listing(MirrorShards.uncovered(context, List.of())));
            found.replace(root, MirrorShards.partsOf(root));
            RowFence fence = new RowFence(context);
            fence.endEarlierWriters();
            shards = new MirrorShards(context, fence, root);
        }
        return new Claim(claimed.found(), new ClusterWriter(shards, claimed.checkpoint()));
    }

    @Override
    public Writer plainWriter(Checkpoint start) {
        return new ClusterWriter(
                (batch, next) -> {
                    ClusterBatch.write(context, batch, link -> {});
                    for (Link link : context.servers().primaries()) {
                        context.replicas().confirm(link.call(context.replicas().waitAfter(new Request(), link)), link);
                    }
                },
                start);
    }

    @Override
    public void drop() {
        readAll().drop();
    }

    private ClusterCheckpoints readAll() {
        return ClusterCheckpoints.read(
                context, appends ? StreamShards.slots(context).values() : MirrorShards.uncovered(context, List.of()));
    }

    private Finds merge(ClusterCheckpoints found, Survey survey, Recovery recovery) {
        ShardMerge merge = new ShardMerge(recovery, found.root(), found.parts());
        if (appends) {
            return merge.ofStreams(StreamShards.slots(context), context::mayHold);
        }
        if (survey.mayHaveLostMovedKeys(found)) {
            return merge.lost();
        }
        Finds finds = merge.ofMirrors();
        Stored root = found.root();
        // A shard that fails over may get an old look-up back while another keeps the newer note, and no replay removes
        // it.
        boolean mayHaveFailedOver = finds.found() == Session.Found.BEHIND
                || (root != null
                        && !survey.topology()
                                .primaries()
                                .containsAll(root.topology().primaries()));
        return mayHaveFailedOver ? finds.without(context.withLookUps()) : finds;
    }
}
