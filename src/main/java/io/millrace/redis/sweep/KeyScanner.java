package io.millrace.redis.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.Problem;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.format.KeyShape;
import io.millrace.redis.format.Structure;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.springframework.data.redis.core.ScanOptions;

/** A sweep's reads, which name the missing permission if they are denied. */
record KeyScanner(ServerConnections servers, AclLine line) {

    static final int BATCH = 1000;

    void requireScan() {
        permitted("SCAN", servers.first().call("SCAN", "never"));
    }

    /** Finds the keys of that shape and type, a batch at a time. */
    void keys(KeyShape shape, Structure structure, Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
        Predicate<byte[]> fits = shape.matcher();
        ScanOptions.ScanOptionsBuilder options =
                ScanOptions.scanOptions().match(shape.glob().getBytes(UTF_8)).count(BATCH);
        if (structure != Structure.ANY) {
            options = options.type(structure.redisType());
        }
        Batcher batch = new Batcher(BATCH, found);
        servers.scan(options.build(), key -> {
            if (fits.test(key) && !keep.test(key)) {
                batch.add(key);
            }
        });
        batch.flush();
    }

    /** A key of another type gives a reply without text or items. */
    List<Reply> read(List<RedisCommand> commands) {
        return servers.ask(commands).stream()
                .map(reply -> reply.isWrongType()
                        ? new Reply.Nil()
                        : servers.first().expect(permitted(commands.get(0).name(), reply)))
                .toList();
    }

    /** An account that may not ask gets all of them back, since a sweep does not otherwise need that permission. */
    List<byte[]> existing(List<byte[]> keys) {
        List<Reply> replies = servers.ask(
                keys.stream().map(key -> RedisCommand.onKey("EXISTS", key)).toList());
        return IntStream.range(0, keys.size())
                .filter(i -> replies.get(i).isDenied() || replies.get(i).number() > 0)
                .mapToObj(keys::get)
                .toList();
    }

    private Reply permitted(String command, Reply reply) {
        if (reply.isDenied()) {
            throw new Problem(
                            Problem.Code.PERMISSION,
                            "The keys '" + String.join("', '", line.keyPatterns())
                                    + "' need a sweep, and the account may not run " + command + ".",
                            line.fix())
                    .exception();
        }
        return reply;
    }
}
