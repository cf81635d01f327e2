package io.millrace.redis.connection;

import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.Transports;
import io.millrace.model.pipeline.Credentials;
import io.millrace.store.Lease;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timer;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.TimeUnit;

/** The few threads that all connections to Redis share. */
public final class ClientThreads implements AutoCloseable {
    private static final int THREADS = 2;

    /** It only times handshakes out. Lettuce's own would wake ten times a second, for ever. */
    private final Timer timer =
            new HashedWheelTimer(new DefaultThreadFactory("lettuce-timer", true), 1, TimeUnit.SECONDS);

    private final ClientResources resources;

    public ClientThreads() {
        this(ClientResources.builder().ioThreadPoolSize(THREADS));
    }

    /** @param threads a builder that says which threads do the I/O */
    ClientThreads(ClientResources.Builder threads) {
        resources = threads.timer(timer)
                .computationThreadPoolSize(THREADS)
                // Netty's own DNS client would not find the names that the JVM, and so the source, finds.
                .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterBootstrapInitialized(Bootstrap bootstrap) {
                        // In a small heap the default allocator takes each batch's buffer anew from the system.
                        bootstrap.option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT);
                        Handshake.begin(bootstrap);
                    }

                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        ReplyCollector.install(channel);
                        Handshake.observe(channel);
                    }
                })
                .build();
        // Lettuce stops the I/O threads with their last client, which can race with the next one's start.
        resources.eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
    }

    public Deployment deployment(Credentials credentials, Lease lease) {
        return new Deployment(credentials, new RedisEndpoints(credentials, resources, new LeaseGuard(lease)));
    }

    @Override
    public void close() {
        resources.shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
        timer.stop();
    }
}
