package io.millrace.benchmark;

import io.lettuce.core.Limit;
import io.lettuce.core.Range;
import io.lettuce.core.StreamMessage;
import io.millrace.fixture.Keyspace;
import java.util.List;
import java.util.Map;

/** A stream with one entry for each order, in the order of their ids. */
abstract class OrderStream implements Outcome {

    abstract int orderId(Map<String, String> entry);

    abstract void checkEntry(Map<String, String> entry, int id);

    @Override
    public long count(Keyspace redis) {
        return redis.commands().xlen(Orders.STREAM);
    }

    @Override
    public void check(Keyspace redis, int rows) {
        List<StreamMessage<String, String>> page = after(redis, "0-0");
        // A backlog follows the order that primed its reader, which Debezium may send again after its restart.
        page = page.stream().dropWhile(entry -> orderId(entry.getBody()) == 0).toList();
        int id = 1;
        for (; !page.isEmpty(); page = after(redis, page.get(page.size() - 1).getId())) {
            for (StreamMessage<String, String> entry : page) {
                checkEntry(entry.getBody(), id++);
            }
        }
        Outcome.expect(id - 1, rows, "The last order");
    }

    int lastOrderId(Keyspace redis) {
        List<StreamMessage<String, String>> last =
                redis.commands().xrevrange(Orders.STREAM, Range.unbounded(), Limit.from(1));
        return orderId(last.get(0).getBody());
    }

    private static List<StreamMessage<String, String>> after(Keyspace redis, String entryId) {
        return redis.commands().xrange(Orders.STREAM, Range.create("(" + entryId, "+"), Limit.from(5000));
    }
}
