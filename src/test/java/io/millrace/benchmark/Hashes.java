package io.millrace.benchmark;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.millrace.fixture.Keyspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;

final class Hashes implements Outcome.Layout {
    private static final int PAGE = 5000;

    /** Only the checkpoint is there before the first row. Later it counts as one, which no clock can tell. */
    @Override
    public long count(Keyspace redis) {
        long keys = redis.commands().dbsize();
        return keys == 1 ? 0 : keys;
    }

    @Override
    public List<String> command(int id) {
        List<String> command = new ArrayList<>(List.of("HSET", Orders.key(id)));
        Outcome.addFields(command, Orders.row(id));
        return command;
    }

    @Override
    public void check(Keyspace redis, int rows) throws ExecutionException, InterruptedException {
        try (StatefulRedisConnection<String, String> connection = redis.connect()) {
            connection.setAutoFlushCommands(false);
            for (int first = 1; first <= rows; first += PAGE) {
                List<RedisFuture<Map<String, String>>> page = IntStream.range(first, Math.min(rows + 1, first + PAGE))
                        .mapToObj(id -> connection.async().hgetall(Orders.key(id)))
                        .toList();
                connection.flushCommands();
                for (int i = 0; i < page.size(); i++) {
                    Outcome.expect(page.get(i).get(), Orders.row(first + i), Orders.key(first + i));
                }
            }
        }
        Outcome.expect(
                redis.commands().dbsize() - redis.commands().keys("millrace:*").size(), (long) rows, "Keys");
    }
}
