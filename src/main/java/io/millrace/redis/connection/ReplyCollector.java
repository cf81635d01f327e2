package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.protocol.CommandHandler;
import io.millrace.store.Lease;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/**
 * A Netty handler that collects the many replies to a {@link PipelinedRequest}, and gives Lettuce the single reply that
 * it expects. While no request is under way, bytes pass through untouched, which is how a {@link Read} gets its reply.
 *
 * <p>It assumes the following of Lettuce's insides, and {@code RedisLinkTest} fails if an upgrade changes any of it:
 *
 * <ul>
 *   <li>The channel's pipeline has a {@link CommandHandler}, which decodes the replies, and the command's encoder
 *       comes after the handlers that are added just before it.
 *   <li>That handler writes on the very object that was dispatched, not a wrapper around it.
 *   <li>A command may encode itself as any bytes, and one status reply completes it.
 *   <li>Lettuce tracks {@code MULTI} by a command's type, so it knows nothing of a transaction inside a request.
 *   <li>When the channel closes, Lettuce cancels or fails every command that is still unanswered.
 * </ul>
 */
final class ReplyCollector extends ByteToMessageDecoder {
    private static final byte[] DONE = "+OK\r\n".getBytes(UTF_8);

    private final Queue<PipelinedRequest> waiting = new ArrayDeque<>();
    private final ReplyParser parser = new ReplyParser();

    static void install(Channel channel) {
        ReplyCollector collector = new ReplyCollector();
        String lettuce = channel.pipeline().context(CommandHandler.class).name();
        channel.pipeline().addBefore(lettuce, null, collector).addBefore(lettuce, null, collector.new WriteGuard());
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        PipelinedRequest request = waiting.peek();
        if (request == null) {
            out.add(in.readBytes(in.readableBytes()));
            return;
        }
        // The parser reads a ByteBuffer, because Netty's accessors check the reference count for each byte.
        ByteBuffer bytes = in.nioBuffer();
        for (Reply reply = parser.next(bytes); reply != null; reply = parser.next(bytes)) {
            if (request.accept(reply)) {
                waiting.remove();
                out.add(Unpooled.wrappedBuffer(DONE));
                break;
            }
        }
        in.skipBytes(in.readableBytes() - bytes.remaining());
    }

    private final class WriteGuard extends ChannelOutboundHandlerAdapter {
        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) throws Exception {
            if (!(message instanceof PipelinedRequest request)) {
                super.write(context, message, promise);
            } else if (request.leaseGuard().isOpen()) {
                waiting.add(request);
                request.markWritten();
                super.write(
                        context,
                        message,
                        promise.unvoid()
                                .addListener(written -> request.leaseGuard().passed()));
            } else {
                // The lease is checked just before the socket, since a request may have been queued during a freeze.
                request.completeExceptionally(Lease.lost().exception());
                promise.tryFailure(new ClosedChannelException());
            }
        }
    }
}
