package io.millrace.redis.connection;

import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.millrace.util.Causes;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the reason why a login or a TLS handshake failed. Lettuce looks for that reason in the channel's pipeline once
 * the connecting thread gets round to it. If the server refused before then, the channel is closed and its pipeline is
 * empty, and Lettuce reports only that its handler is not registered.
 */
final class Handshake {
    private static final AttributeKey<Handshake> OF_CHANNEL = AttributeKey.valueOf(Handshake.class, "handshake");

    /** Lettuce makes a connection's bootstrap on the thread that asks for the connection. */
    private static final ThreadLocal<Handshake> LATEST = ThreadLocal.withInitial(Handshake::new);

    private volatile @Nullable Throwable failure;

    private Handshake() {}

    static void begin(Bootstrap bootstrap) {
        Handshake handshake = new Handshake();
        LATEST.set(handshake);
        bootstrap.attr(OF_CHANNEL, handshake);
    }

    static void observe(Channel channel) {
        Handshake handshake = channel.attr(OF_CHANNEL).get();
        channel.pipeline()
                .get(RedisHandshakeHandler.class)
                .channelInitialized()
                .whenComplete((done, failure) -> handshake.failure = failure);
    }

    /** Returns the true reason for the failure that Lettuce has just reported to this thread. */
    static Throwable reasonFor(Throwable reported) {
        Throwable kept = LATEST.get().failure;
        LATEST.remove();
        return kept != null && Causes.include(reported, IllegalStateException.class) ? kept : reported;
    }
}
