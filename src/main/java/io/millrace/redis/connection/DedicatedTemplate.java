package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisAsyncCommandsImpl;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.millrace.model.problem.ProblemException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisPipelineException;
import org.springframework.data.redis.connection.RedisSentinelConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.ScanOptions;

/**
 * The {@link RedisTemplate} of one {@link RedisLink}. It always uses the link's connection, since {@code WATCH} and
 * {@code MULTI} belong to a connection. It has no serializers, so keys and values stay bytes.
 *
 * <p>Look-ups, tails and checks are {@link Read}s, which use the template's operations. Everything else is a
 * {@link Request} in wire format, sent from the template's callback, because the operations would lose something:
 *
 * <ul>
 *   <li>They make several objects for each command and argument, which is too slow for rows and their notes.
 *   <li>They wait for their replies, whereas the next batch is encoded and queued while Redis runs this one.
 *   <li>They leave without the {@link LeaseGuard}'s last look before the socket, which every write needs.
 *   <li>They cannot send the invalid commands that probe permissions, and {@code type} fails on a module's type.
 * </ul>
 */
final class DedicatedTemplate {
    private final RedisTemplate<byte[], byte[]> template = new RedisTemplate<>();
    private final RedisLink link;
    private final StatefulRedisConnection<byte[], byte[]> lettuce;
    private final Connection connection;
    private List<ReadCommand<?>> pipeline = new ArrayList<>();

    DedicatedTemplate(RedisLink link, RedisClient client, StatefulRedisConnection<byte[], byte[]> lettuce) {
        this.link = link;
        this.lettuce = lettuce;
        connection = new Connection(client);
        template.setConnectionFactory(new Factory(connection));
        template.setEnableDefaultSerializer(false);
        template.setExposeConnection(true);
        template.afterPropertiesSet();
    }

    void send(PipelinedRequest request) {
        template.execute((RedisCallback<?>) redis -> ((Connection) redis).dispatch(request));
    }

    /** Runs the reads in one round trip. {@code executePipelined} would drop all results at the first error reply. */
    <T> List<Read.Result<T>> read(List<Read<T>> reads) {
        connection.openPipeline();
        for (Read<T> read : reads) {
            // In a pipeline an operation returns no result yet.
            Object unused = read.operation().apply(template);
        }
        List<ReadCommand<?>> commands = pipeline;
        pipeline = new ArrayList<>();
        link.exchange(commands);
        List<@Nullable Object> values;
        try {
            values = connection.closePipeline();
        } catch (RedisPipelineException e) {
            throw RedisErrors.malformedReply().exception(e);
        }
        List<Read.Result<T>> results = new ArrayList<>(reads.size());
        for (int i = 0; i < reads.size(); i++) {
            results.add(new Read.Result<>(
                    link.address(),
                    new String(commands.get(i).getType().getBytes(), UTF_8),
                    commands.get(i).status(),
                    Optional.ofNullable(values.get(i)).flatMap(reads.get(i).converter())));
        }
        return results;
    }

    void scan(ScanOptions options, Consumer<byte[]> keys) {
        try (Cursor<byte[]> cursor = template.scan(options)) {
            cursor.forEachRemaining(keys);
        }
    }

    /** Leaves sending and waiting to the link, which notices a failover or a lost lease where Spring would not. */
    private final class Connection extends LettuceConnection {
        private final RedisAsyncCommandsImpl<byte[], byte[]> commands =
                new RedisAsyncCommandsImpl<>(lettuce, ByteArrayCodec.INSTANCE) {
                    @Override
                    public <T> AsyncCommand<byte[], byte[], T> dispatch(
                            io.lettuce.core.protocol.RedisCommand<byte[], byte[], T> command) {
                        ReadCommand<T> read = new ReadCommand<>(command);
                        if (isPipelined()) {
                            pipeline.add(read);
                        } else {
                            link.exchange(List.of(read));
                            link.expect(read.status());
                        }
                        return read;
                    }
                };

        Connection(RedisClient client) {
            super(0, client);
        }

        Object dispatch(PipelinedRequest request) {
            return lettuce.dispatch(request);
        }

        @Override
        protected StatefulConnection<byte[], byte[]> doGetAsyncDedicatedConnection() {
            return lettuce;
        }

        @Override
        protected RedisClusterAsyncCommands<byte[], byte[]> getAsyncDedicatedConnection() {
            return commands;
        }

        @Override
        protected DataAccessException convertLettuceAccessException(Exception cause) {
            if (cause instanceof ProblemException problem) {
                throw problem;
            }
            return super.convertLettuceAccessException(cause);
        }

        /** The template calls this after each operation, but only the link closes the connection. */
        @Override
        public void close() {}
    }

    /** A command that completes normally after an error reply, and keeps the error as its status. */
    private static final class ReadCommand<T> extends AsyncCommand<byte[], byte[], T> {
        ReadCommand(io.lettuce.core.protocol.RedisCommand<byte[], byte[], T> command) {
            super(command);
        }

        Reply status() {
            return getOutput().hasError() ? new Reply.Failure(getOutput().getError()) : new Reply.Nil();
        }

        @Override
        protected void completeResult() {
            complete(getOutput().hasError() ? null : getOutput().get());
        }
    }

    private record Factory(RedisConnection connection) implements RedisConnectionFactory {
        @Override
        public RedisConnection getConnection() {
            return connection;
        }

        @Override
        public boolean getConvertPipelineAndTxResults() {
            return true;
        }

        @Override
        public RedisClusterConnection getClusterConnection() {
            throw new UnsupportedOperationException("ServerConnections routes a cluster's commands");
        }

        @Override
        public RedisSentinelConnection getSentinelConnection() {
            throw new UnsupportedOperationException("Sentinels asks the sentinels");
        }

        @Override
        public @Nullable DataAccessException translateExceptionIfPossible(RuntimeException failure) {
            return null;
        }
    }
}
