package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Sends a whole {@link Request} as one Lettuce command. Lettuce spends an event-loop task, a promise and several
 * listeners on each command, and this way a batch pays for them once. {@link ReplyCollector} collects the replies, and
 * lists what both classes assume of Lettuce.
 */
final class PipelinedRequest extends io.lettuce.core.protocol.Command<byte[], byte[], String> {
    private final Request request;
    private final LeaseGuard leaseGuard;
    private volatile boolean written;
    private final List<Reply> replies;
    private final CompletableFuture<List<Reply>> outcome = new CompletableFuture<>();

    PipelinedRequest(Request request, LeaseGuard leaseGuard) {
        super(Keyword.BATCH, new StatusOutput<>(ByteArrayCodec.INSTANCE));
        this.request = request;
        this.leaseGuard = leaseGuard;
        this.replies = new ArrayList<>(request.count());
    }

    LeaseGuard leaseGuard() {
        return leaseGuard;
    }

    void markWritten() {
        written = true;
    }

    CompletableFuture<List<Reply>> outcome() {
        return outcome;
    }

    /** Adds a reply, and returns whether it was the last one. */
    boolean accept(Reply reply) {
        replies.add(reply);
        return replies.size() == request.count();
    }

    @Override
    public void encode(ByteBuf out) {
        request.writeTo(out);
    }

    @Override
    public void complete() {
        super.complete();
        if (replies.size() == request.count()) {
            outcome.complete(replies);
        } else {
            fail(new ClosedChannelException());
        }
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        fail(failure);
        return super.completeExceptionally(failure);
    }

    @Override
    public void cancel() {
        super.cancel();
        fail(new ClosedChannelException());
    }

    private void fail(Throwable failure) {
        // A request that was written but not answered may still be in the network.
        if (written && !outcome.isDone()) {
            leaseGuard.passed();
        }
        outcome.completeExceptionally(failure);
    }

    /** A command type that Lettuce does not know, so that it does not track the transactions inside the request. */
    private static final class Keyword implements ProtocolKeyword {
        static final Keyword BATCH = new Keyword();

        @Override
        public String toString() {
            return "BATCH";
        }

        @Override
        public byte[] getBytes() {
            return toString().getBytes(UTF_8);
        }
    }
}
