package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.output.ValueOutput;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.Problem;
import io.millrace.redis.format.Structure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.stream.StreamInfo;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;

/**
 * One operation of {@code RedisTemplate} that reads one key. {@link ServerConnections#read} pipelines many of them.
 *
 * @param key decides which node of a cluster is asked
 * @param converter gives its type back to the result, which a pipeline returns as an object
 */
public record Read<T>(
        byte[] key,
        Function<RedisOperations<byte[], byte[]>, ? extends @Nullable Object> operation,
        Function<Object, Optional<T>> converter) {

    @SuppressWarnings("unchecked") // A pipeline's result has the type that the operation returns outside of one.
    static <T> Read<T> of(byte[] key, Function<RedisOperations<byte[], byte[]>, @Nullable T> operation) {
        return new Read<>(key, operation, result -> Optional.of((T) result));
    }

    /** The mapper is not called for a nil or an error, and may itself return null for a value that is absent. */
    public <R> Read<R> map(Function<T, @Nullable R> mapper) {
        return new Read<>(key, operation, result -> converter.apply(result).map(mapper));
    }

    public static Read<Boolean> exists(byte[] key) {
        return of(key, redis -> redis.hasKey(key));
    }

    public static Read<Duration> idleTime(String name) {
        byte[] key = name.getBytes(UTF_8);
        RedisCallback<@Nullable Duration> idleTime =
                connection -> connection.keyCommands().idletime(key);
        return of(key, redis -> redis.execute(idleTime));
    }

    public static Read<Map<byte[], byte[]>> hash(byte[] key) {
        return of(key, redis -> redis.<byte[], byte[]>opsForHash().entries(key));
    }

    /** Reads one of Millrace's own hashes, whose fields and values are text. */
    public static Read<Map<String, String>> textHash(String key) {
        return hash(key.getBytes(UTF_8))
                .map(fields -> fields.entrySet().stream()
                        .collect(Collectors.toMap(
                                field -> new String(field.getKey(), UTF_8),
                                field -> new String(field.getValue(), UTF_8),
                                (first, second) -> second)));
    }

    /** Reads those fields of a hash, and leaves out the ones that it lacks. */
    public static Read<List<byte[]>> hashValues(byte[] key, List<byte[]> fields) {
        return Read.<List<byte[]>>of(
                        key, redis -> redis.<byte[], byte[]>opsForHash().multiGet(key, fields))
                .map(values -> values.stream().filter(Objects::nonNull).toList());
    }

    /** Reads a string, a JSON document, a hash field, a set's member or a sorted set's score. */
    public static Read<byte[]> value(Structure structure, byte[] key, byte[] member) {
        return switch (structure) {
            case STRING -> of(key, redis -> redis.opsForValue().get(key));
            case FIELD -> of(key, redis -> redis.<byte[], byte[]>opsForHash().get(key, member));
            case SET ->
                Read.<Boolean>of(key, redis -> redis.opsForSet().isMember(key, member))
                        .map(isMember -> isMember ? member : null);
            // Users see these two as Redis spells them, so they are not parsed on the way.
            case ZSET -> command("ZSCORE", ValueOutput::new, key, member);
            case JSON -> command("JSON.GET", ValueOutput::new, key);
            case HASH, LIST, ANY -> throw new IllegalArgumentException(structure + " has no single value");
        };
    }

    /** Reads one page of a hash's fields or a set's members. The template's own cursors cannot be pipelined. */
    public static Read<Page> members(Structure structure, byte[] key, String cursor, int count) {
        // A field is followed by its value, and a sorted set's member by its score.
        int width = structure == Structure.SET ? 1 : 2;
        return Read.<List<Object>>command(
                        structure.scanCommand(),
                        NestedMultiOutput::new,
                        key,
                        cursor.getBytes(UTF_8),
                        "COUNT".getBytes(UTF_8),
                        Integer.toString(count).getBytes(UTF_8))
                .map(page -> {
                    List<?> items = (List<?>) page.get(1);
                    return new Page(
                            new String((byte[]) page.get(0), UTF_8),
                            IntStream.range(0, items.size() / width)
                                    .mapToObj(index -> (byte[]) items.get(index * width))
                                    .toList());
                });
    }

    public static Read<Long> streamLength(String stream) {
        byte[] key = stream.getBytes(UTF_8);
        return of(key, redis -> redis.opsForStream().size(key));
    }

    public static Read<StreamInfo.XInfoStream> streamInfo(String stream) {
        byte[] key = stream.getBytes(UTF_8);
        return of(key, redis -> redis.opsForStream().info(key));
    }

    public static Read<StreamInfo.XInfoGroups> consumerGroups(String stream) {
        byte[] key = stream.getBytes(UTF_8);
        return of(key, redis -> redis.opsForStream().groups(key));
    }

    @SuppressWarnings("unchecked") // The output decides the result's type.
    private static <T> Read<T> command(
            String name, Function<ByteArrayCodec, CommandOutput<byte[], byte[], T>> output, byte[]... arguments) {
        RedisCallback<@Nullable T> command = connection ->
                (T) ((LettuceConnection) connection).execute(name, output.apply(ByteArrayCodec.INSTANCE), arguments);
        return of(arguments[0], redis -> redis.execute(command));
    }

    /** One page of a scan, with the cursor from which the next page is read. */
    public record Page(String cursor, List<byte[]> members) {
        /** The cursor that starts a scan, and that Redis returns at its end. */
        public static final String FIRST = "0";

        public static final Page EMPTY = new Page(FIRST, List.of());

        public boolean isLast() {
            return cursor.equals(FIRST);
        }
    }

    /**
     * The outcome of one read.
     *
     * @param status the error reply, or nil if there was none
     * @param value empty after an error, and where Redis answered nil
     */
    public record Result<T>(Address server, String command, Reply status, Optional<T> value) {
        /** Returns the value, or throws the problem that the error reply stands for. */
        public Optional<T> checked() {
            if (status instanceof Reply.Failure failure) {
                throw RedisErrors.of(server, failure).exception();
            }
            return value;
        }

        /**
         * Throws for any error but a key of another type, which the caller deals with.
         *
         * @param denial makes the problem from the name of the command that the account may not run
         */
        public Result<T> requirePermitted(Function<String, Problem> denial) {
            if (status.isDenied()) {
                throw denial.apply(command).exception();
            }
            if (!status.isWrongType()) {
                checked();
            }
            return this;
        }
    }
}
