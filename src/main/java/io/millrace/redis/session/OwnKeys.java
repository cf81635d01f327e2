package io.millrace.redis.session;

import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.format.KeyPattern;
import java.util.ArrayList;
import java.util.List;
import org.springframework.data.redis.core.ScanOptions;

/** The keys that Millrace keeps beside a checkpoint: row notes, the marks of lists, and dead letters. */
record OwnKeys(SessionContext context) {

    private static final int PAGE = 1000;

    void dropAll() {
        List<RedisCommand> unlinks = new ArrayList<>();
        ScanOptions options = ScanOptions.scanOptions()
                .match(KeyPattern.quoteGlob(context.key()) + ":*")
                .count(PAGE)
                .build();
        context.servers().scan(options, key -> {
            unlinks.add(RedisCommand.onKey("UNLINK", key));
            if (unlinks.size() == PAGE) {
                run(unlinks);
                unlinks.clear();
            }
        });
        run(unlinks);
    }

    /** Ignores a denied {@code UNLINK}, since such an account has written none of these keys. */
    private void run(List<RedisCommand> unlinks) {
        context.servers().call(unlinks).stream()
                .filter(reply -> !reply.isDenied())
                .forEach(context.servers().first()::expect);
    }
}
