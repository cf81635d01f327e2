package io.millrace.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.millrace.fixture.Loopback;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;

/**
 * The baseline: Debezium's embedded engine with its JSON converter, tuned for throughput, and one round trip of
 * {@code XADD} for each batch.
 */
public final class DebeziumToRedis {
    private static final String STREAM = Load.stream("orders");

    private DebeziumToRedis() {}

    /**
     * Each line of input starts an engine, and the next one ends it, so that one JVM serves many runs. The first has
     * Redis's port and further properties as {@code name=value}, with tabs between them.
     */
    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        RedisClient client = RedisClient.create();
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            List<String> words = List.of(line.split("\t"));
            try (StatefulRedisConnection<String, String> redis =
                            client.connect(RedisURI.create(Loopback.HOST, Integer.parseInt(words.get(0))));
                    DebeziumEngine<?> engine = engine(redis, words.subList(1, words.size()))) {
                new Thread(engine).start();
                input.readLine();
            }
            System.out.println(ended(words.get(0)));
        }
    }

    /** What it prints once an engine has stopped. */
    static String ended(String redisPort) {
        return "No longer writing to port " + redisPort + ".";
    }

    private static DebeziumEngine<?> engine(StatefulRedisConnection<String, String> redis, List<String> settings)
            throws IOException {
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
        for (String setting : settings) {
            String[] property = setting.split("=", 2);
            properties.setProperty(property[0], property[1]);
        }

        redis.setAutoFlushCommands(false);

        return DebeziumEngine.create(Json.class)
                .using(properties)
                .notifying((batch, committer) -> {
                    append(redis, batch);
                    for (ChangeEvent<String, String> event : batch) {
                        committer.markProcessed(event);
                    }
                    committer.markBatchFinished();
                })
                .build();
    }

    private static void append(StatefulRedisConnection<String, String> redis, List<ChangeEvent<String, String>> batch) {
        RedisFuture<?>[] replies = batch.stream()
                .map(event -> redis.async().xadd(STREAM, "key", event.key(), "value", event.value()))
                .toArray(RedisFuture<?>[]::new);
        redis.flushCommands();
        if (!LettuceFutures.awaitAll(Duration.ofMinutes(1), replies)) {
            throw new IllegalStateException("Redis did not answer.");
        }
    }
}
