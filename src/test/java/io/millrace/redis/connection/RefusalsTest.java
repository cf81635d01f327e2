package io.millrace.redis.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.store.Lease;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** A server's refusal is the cause that is shown, even where the server is quicker than the connecting thread. */
class RefusalsTest {
    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    /** The test cannot hold up a thread that Lettuce starts for the login, which lost the refusal three times in four. */
    @RepeatedTest(20)
    void aWrongPasswordIsNotReportedAsALostConnection() {
        Problem problem = refusalOf(credentials(Tls.OFF, REDIS.createUser("+@all"), REDIS.address()));

        assertThat(problem.message()).contains("WRONGPASS");
    }

    @Test
    void anUntrustedCertificateIsNotReportedAsAMissingClientCertificate() {
        try (RedisServer server = RedisServer.startWithTls(Certificates.shared())) {
            Problem problem = refusalOf(credentials(new Tls(true, false, null, null), "", server.address()));

            assertThat(problem.message()).contains("not trusted");
        }
    }

    @Test
    void aHostThatIsDownDoesNotHideTheRefusalOfTheNext() {
        Address down = Loopback.address(Loopback.freePort());

        Problem problem = refusalOf(credentials(Tls.OFF, REDIS.createUser("+@all"), down, REDIS.address()));

        assertThat(problem.message()).contains("WRONGPASS");
    }

    @Test
    void aServerWithTooManyClientsSaysSo() {
        try (RedisServer full = RedisServer.start()) {
            full.commands().configSet("maxclients", "1");

            Problem problem = refusalOf(credentials(Tls.OFF, "", full.address()));

            assertThat(problem.message()).contains("max number of clients");
            assertThat(problem.remedy()).contains("maxclients");
        }
    }

    private static Credentials credentials(Tls tls, String user, Address... hosts) {
        Secret password = user.isEmpty() ? Secret.NONE : new Secret("not-the-secret");
        return new Credentials("", List.of(hosts), "0", user, password, tls, new Settings(Map.of()));
    }

    private static Problem refusalOf(Credentials credentials) {
        try (LateCaller threads = new LateCaller();
                ClientThreads clients =
                        new ClientThreads(ClientResources.builder().eventLoopGroupProvider(threads));
                Deployment deployment = clients.deployment(credentials, Lease.UNCONTESTED)) {
            return catchThrowableOfType(ProblemException.class, deployment::connect)
                    .problem();
        }
    }

    /** Holds up the thread that connects, as a busy machine may, until the server has refused and the channel is gone. */
    private static final class LateCaller implements EventLoopGroupProvider, AutoCloseable {
        private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory()) {
            @Override
            protected IoEventLoop newChild(Executor executor, IoHandlerFactory handlers, Object... arguments) {
                return new SingleThreadIoEventLoop(this, executor, handlers) {
                    private volatile Channel latest;

                    @Override
                    public ChannelFuture register(Channel channel) {
                        latest = channel;
                        // Once the channel is registered, the caller itself hands over the task that connects it.
                        return super.register(channel).syncUninterruptibly();
                    }

                    @Override
                    public void execute(Runnable task) {
                        super.execute(task);
                        if (inEventLoop() || isShuttingDown()) {
                            return;
                        }
                        // The caller goes on only after its task has run, so that it finds the host's name resolved.
                        CompletableFuture.runAsync(() -> {}, super::execute).join();
                        if (task.getClass().getEnclosingClass() == Bootstrap.class) {
                            Waits.await().until(() -> latest.pipeline().get(RedisHandshakeHandler.class) == null);
                        }
                    }
                };
            }
        };

        @Override
        public <T extends EventLoopGroup> T allocate(Class<T> type) {
            return type.cast(group);
        }

        @Override
        public int threadPoolSize() {
            return 1;
        }

        @Override
        public Future<Boolean> release(EventExecutorGroup released, long quiet, long timeout, TimeUnit unit) {
            return shutdown(quiet, timeout, unit);
        }

        @Override
        public Future<Boolean> shutdown(long quiet, long timeout, TimeUnit unit) {
            return ImmediateEventExecutor.INSTANCE.newSucceededFuture(true);
        }

        @Override
        public void close() {
            group.shutdownGracefully(0, 2, TimeUnit.SECONDS).syncUninterruptibly();
        }
    }
}
