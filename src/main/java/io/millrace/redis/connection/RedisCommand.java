package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A command of Millrace's own, such as a write of the checkpoint. Encoders write the commands for rows. */
public record RedisCommand(List<byte[]> words) {
    public static RedisCommand of(String... words) {
        return new RedisCommand(List.of()).with(Arrays.asList(words));
    }

    public static RedisCommand onKey(String name, byte[] key) {
        return new RedisCommand(List.of(name.getBytes(UTF_8), key));
    }

    public RedisCommand with(List<String> more) {
        List<byte[]> all = new ArrayList<>(words);
        for (String word : more) {
            all.add(word.getBytes(UTF_8));
        }
        return new RedisCommand(all);
    }

    public RedisCommand withBytes(List<byte[]> more) {
        List<byte[]> all = new ArrayList<>(words);
        all.addAll(more);
        return new RedisCommand(all);
    }

    public String name() {
        return new String(words.get(0), UTF_8);
    }

    byte[] key() {
        return words.get(1);
    }

    ByteBuffer wire() {
        Bytes out = Resp.array(new Bytes(128), words.size());
        words.forEach(word -> Resp.bulk(out, word));
        return ByteBuffer.wrap(out.array(), 0, out.size());
    }
}
