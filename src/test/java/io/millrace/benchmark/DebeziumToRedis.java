package io.millrace.benchmark;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.millrace.fixture.Loopback;
import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;

/**
 * The baseline: Debezium's embedded engine with its JSON converter, tuned for throughput, and one round trip of
 * {@code XADD} for each batch.
 */
public final class DebeziumToRedis {
    private DebeziumToRedis() {}

    /** @param arguments Redis's port, then further properties as {@code name=value} */
    public static void main(String[] arguments) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader("""
                name=benchmark
                topic.prefix=benchmark
                table.include.list=public.orders
                decimal.handling.mode=string
                converter.schemas.enable=false
                poll.interval.ms=10
                max.batch.size=4096
                max.queue.size=16384
                offset.storage=org.apache.kafka.connect.storage.FileOffsetBackingStore
                offset.flush.interval.ms=1000
                """));
        properties.setProperty("database.hostname", Loopback.HOST);
        for (String argument : List.of(arguments).subList(1, arguments.length)) {
            String[] property = argument.split("=", 2);
            properties.setProperty(property[0], property[1]);
        }

        StatefulRedisConnection<String, String> redis = RedisClient.create(
                        RedisURI.create(Loopback.HOST, Integer.parseInt(arguments[0])))
                .connect();
        redis.setAutoFlushCommands(false);

        DebeziumEngine.create(Json.class)
                .using(properties)
                .notifying((batch, committer) -> {
                    append(redis, batch);
                    for (ChangeEvent<String, String> event : batch) {
                        committer.markProcessed(event);
                    }
                    committer.markBatchFinished();
                })
                .build()
                .run();
    }

    private static void append(StatefulRedisConnection<String, String> redis, List<ChangeEvent<String, String>> batch) {
        RedisFuture<?>[] replies = batch.stream()
                .map(event -> redis.async().xadd(Orders.STREAM, "key", event.key(), "value", event.value()))
                .toArray(RedisFuture<?>[]::new);
        redis.flushCommands();
        if (!LettuceFutures.awaitAll(Duration.ofMinutes(1), replies)) {
            throw new IllegalStateException("Redis did not answer.");
        }
    }
}
