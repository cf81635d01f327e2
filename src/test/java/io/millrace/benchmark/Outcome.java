package io.millrace.benchmark;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a run leaves in Redis. */
interface Outcome {
    /** How many rows have arrived. It is asked often, so it must cost Redis next to nothing. */
    long count();

    /** Fails unless the orders from 1 on are there, each once and with the right values. */
    void check() throws Exception;

    /** One of Millrace's own. The limit sends the same commands, and has to pass the same check. */
    interface Layout extends Outcome {
        List<String> command(int id);
    }

    /** @param fields names and values in turns */
    static Map<String, String> byName(List<String> fields) {
        Map<String, String> map = new HashMap<>();
        for (int i = 0; i < fields.size(); i += 2) {
            map.put(fields.get(i), fields.get(i + 1));
        }
        return map;
    }

    static void expect(Object actual, Object expected, String what) {
        if (!expected.equals(actual)) {
            throw new AssertionError(what + ": expected " + expected + " but found " + actual);
        }
    }
}
