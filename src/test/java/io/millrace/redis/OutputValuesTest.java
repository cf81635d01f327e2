package io.millrace.redis;

import static io.millrace.model.pipeline.Output.Type.HASH;
import static io.millrace.model.pipeline.Output.Type.SET;
import static io.millrace.model.pipeline.Output.Type.STRING;
import static io.millrace.model.pipeline.Output.Type.ZSET;
import static io.millrace.redis.Samples.SHAPE;
import static io.millrace.redis.Samples.column;
import static io.millrace.redis.Samples.insert;
import static io.millrace.redis.Samples.parts;
import static io.millrace.redis.Samples.row;
import static io.millrace.redis.Samples.set;
import static io.millrace.redis.Samples.shape;
import static io.millrace.redis.Samples.update;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.api.sync.RedisCommands;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.RedisContents;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.model.change.Change;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.redis.layout.Encoders;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;

class OutputValuesTest {

    @AutoClose
    private final RedisDatabase keyspace = RedisServer.shared().createDatabase();

    private final RedisCommands<String, String> redis = keyspace.commands();

    @Test
    void hashOutputsOfOneKeyAreOneCommand() {
        Destination part = parts(
                Output.of(HASH, "${app}:{{{id}}}").field("name").value("{v}!").ttlSeconds("60"),
                Output.of(HASH, "${app}:{{{id}}}").field("absent").value("{n}"),
                Output.of(HASH, "${app}:{{{id}}}").field("row"))[0];
        CommandBuffer commands = new CommandBuffer(64);
        Encoders.offline(part, SHAPE).copied(row(7, "Ada", null), Position.START, 1, commands);
        assertThat(commands.decode().stream()
                        .map(words -> String.join(
                                " ",
                                words.stream()
                                        .map(word -> new String(word, UTF_8))
                                        .toList())))
                .containsExactly(
                        "HSET shop:{7} name Ada! row {\"id\":7,\"v\":\"Ada\",\"n\":null}", "EXPIRE shop:{7} 60");
    }

    @Test
    void aValueThatHoldsTheSeparatorCannotTakeAnotherRowsKey() {
        Destination part = parts(Output.of(STRING, "k:{a}:{b}").value("x"))[0];
        try (Sender sender = new Sender(keyspace.credentials(), part)) {
            sender.shape = shape(2, column("a", DataType.STRING), column("b", DataType.STRING));
            sender.write(insert("a:b", "c"), insert("a", "b:c"), insert("a\\", "b:c"));
            assertThat(redis.keys("k:*")).containsExactlyInAnyOrder("k:a\\:b:c", "k:a:b:c", "k:a\\\\:b:c");
        }
    }

    @Test
    void aRowsOwnTimeToLiveDecides() {
        try (Sender sender = new Sender(
                keyspace.credentials(),
                parts(
                        Output.of(STRING, "s:{id}").ttlSeconds("{n}"),
                        Output.of(HASH, "h:{id}").ttlSeconds("{n}")))) {
            sender.shape = shape(1, column("id", DataType.INT), column("n", DataType.LONG));
            IntStream.rangeClosed(1, 5).forEach(id -> sender.write(insert(id, 1000)));
            sender.write(set(2, 0), set(3, null), set(4, -1), set(5, Long.MAX_VALUE));
            for (String prefix : List.of("s:", "h:")) {
                assertThat(redis.ttl(prefix + 1)).isBetween(1L, 1000L);
                assertThat(List.of(redis.ttl(prefix + 2), redis.ttl(prefix + 3), redis.ttl(prefix + 4)))
                        .containsExactly(-2L, -2L, -2L);
                assertThat(redis.ttl(prefix + 5)).isGreaterThan(3_000_000_000L);
            }
        }
    }

    @Test
    void aScoreThatIsNoNumberLeavesNoMemberAndStopsNothing() {
        Destination part = parts(Output.of(ZSET, "z").value("{id}").score("{n}"))[0];
        try (Sender sender = new Sender(keyspace.credentials(), part)) {
            sender.shape = shape(1, column("id", DataType.INT), column("n", DataType.BIG_DECIMAL));
            Row[] rows = {row(1, "NaN"), row(2, null), row(3, "-Infinity"), row(4, "9".repeat(400)), row(5, "0.10")};
            sender.write(insert(1, 1), insert(2, 2));
            sender.write(Stream.of(rows).map(row -> update(Row.NONE, row)).toArray(Change[]::new));
            assertThat(RedisContents.of(keyspace))
                    .containsExactly("zset z 3 -Infinity", "zset z 4 Infinity", "zset z 5 0.1");
            assertThat(new Mirror(sender, part).repair(rows)).isEmpty();
        }
    }

    @Test
    void theJsonAndByteCodecsKeepALoneValuesType() {
        Destination part = parts(
                Output.of(STRING, "ü\"{id}").value("{id}").codecs(Codec.JSON, null, Codec.JSON),
                Output.of(STRING, "text:{id}").value("#{id}").codecs(null, null, Codec.JSON),
                Output.of(STRING, "raw:{id}").value("{b}").codecs(null, null, Codec.BYTE))[0];
        try (Sender sender = new Sender(keyspace.credentials(), part)) {
            sender.shape = shape(1, column("id", DataType.INT), column("b", DataType.BYTE_ARRAY));
            sender.write(insert(7, "4869"));
            assertThat(RedisContents.of(keyspace))
                    .containsExactly("string \"ü\\\"7\" 7", "string raw:7 Hi", "string text:7 \"#7\"");
            new Mirror(sender, part).copy();
            assertThat(RedisContents.of(keyspace)).isEmpty();
        }
    }

    @Test
    void aDefaultRedisTemplateReadsJavaObjects() {
        Destination part = parts(
                Output.of(STRING, "doc:{id}").codecs(Codec.JAVA_OBJECT, null, Codec.JAVA_OBJECT),
                Output.of(HASH, "😀:{id}").codecs(Codec.JAVA_OBJECT, Codec.JAVA_OBJECT, Codec.JAVA_OBJECT),
                Output.of(SET, "by:{v}").value("{id}").codecs(Codec.JAVA_OBJECT, null, Codec.JAVA_OBJECT))[0];
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(
                Loopback.HOST, keyspace.server().port());
        server.setDatabase(keyspace.index());
        LettuceConnectionFactory factory = new LettuceConnectionFactory(server);
        factory.start();
        RedisTemplate<Object, Object> template = new RedisTemplate<>();
        template.setConnectionFactory(factory);
        template.afterPropertiesSet();
        try (Sender sender = new Sender(keyspace.credentials(), part)) {
            sender.write(insert(7, "old", 1), set(7, "ä😀", 2));
            assertThat(template.opsForValue().get("doc:7")).isEqualTo("{\"id\":7,\"v\":\"ä😀\",\"n\":2}");
            assertThat(template.opsForHash().entries("😀:7")).isEqualTo(Map.of("id", 7, "v", "ä😀", "n", 2));
            assertThat(template.opsForSet().members("by:ä😀")).containsExactly(7);
            assertThat(template.hasKey("by:old")).isFalse();

            new Mirror(sender, part).copy();
            assertThat(redis.keys("*")).containsExactly(Sender.CHECKPOINT);
        } finally {
            factory.destroy();
        }
    }
}
