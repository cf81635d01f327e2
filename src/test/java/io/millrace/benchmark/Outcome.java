package io.millrace.benchmark;

import io.millrace.fixture.Keyspace;
import java.util.List;
import java.util.Map;

/** What a run leaves in Redis. */
interface Outcome {
    /** How many rows have arrived. It is asked often, so it must cost Redis next to nothing. */
    long count(Keyspace redis);

    /** Fails unless the orders from 1 on are there, each once and with the right values. */
    void check(Keyspace redis, int rows) throws Exception;

    /** One of Millrace's own. The limit sends the same commands, and has to pass the same check. */
    interface Layout extends Outcome {
        List<String> command(int id);
    }

    static void addFields(List<String> command, Map<String, String> fields) {
        fields.forEach((name, value) -> {
            command.add(name);
            command.add(value);
        });
    }

    static void expect(Object actual, Object expected, String what) {
        if (!expected.equals(actual)) {
            throw new AssertionError(what + ": expected " + expected + " but found " + actual);
        }
    }
}
