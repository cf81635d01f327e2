package io.millrace.benchmark;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.millrace.fixture.RedisDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;

/** The orders through a filter that they all pass, with a computed value, into three outputs. */
record ShapedOrders(Bench bench) implements Outcome {
    static final String ENTITY = """
            {"table": "public.orders",
             "where": "row.quantity > 0 && row.amount < 1000.00",
             "computed": {"label": "row.customer.upperAscii()"},
             "outputs": [
               {"type": "hash", "key": "order:{id}"},
               {"type": "set", "key": "orders:of:{quantity}", "value": "{id}"},
               {"type": "zset", "key": "orders:by-amount", "value": "{id}", "score": "{amount}"}]}""";

    private static final String BY_AMOUNT = "orders:by-amount";
    private static final int PAGE = 5000;

    @Override
    public long count() {
        return bench.keyspace().commands().zcard(BY_AMOUNT);
    }

    @Override
    public void check() throws ExecutionException, InterruptedException {
        RedisDatabase redis = bench.keyspace();
        int rows = bench.load().rows();
        try (StatefulRedisConnection<String, String> connection = redis.connect()) {
            connection.setAutoFlushCommands(false);
            for (int first = 1; first <= rows; first += PAGE) {
                List<Found> page = IntStream.range(first, Math.min(rows + 1, first + PAGE))
                        .mapToObj(id -> Found.ask(connection, id))
                        .toList();
                connection.flushCommands();
                for (Found found : page) {
                    found.check();
                }
            }
        }
        long members = redis.commands().keys("orders:of:*").stream()
                .mapToLong(redis.commands()::scard)
                .sum();
        Outcome.expect(List.of(members, count()), List.of((long) rows, (long) rows), "Members");
    }

    private record Found(
            Map<String, String> row,
            RedisFuture<Map<String, String>> hash,
            RedisFuture<Boolean> member,
            RedisFuture<Double> score) {

        static Found ask(StatefulRedisConnection<String, String> connection, int id) {
            Map<String, String> row = Outcome.byName(Orders.NARROW.addRow(id, new ArrayList<>()));
            row.put("label", row.get("customer").toUpperCase(Locale.ROOT));
            return new Found(
                    row,
                    connection.async().hgetall("order:" + id),
                    connection.async().sismember("orders:of:" + row.get("quantity"), row.get("id")),
                    connection.async().zscore(BY_AMOUNT, row.get("id")));
        }

        void check() throws ExecutionException, InterruptedException {
            Outcome.expect(
                    List.of(hash.get(), member.get(), score.get()),
                    List.of(row, true, Double.valueOf(row.get("amount"))),
                    "Order " + row.get("id"));
        }
    }
}
