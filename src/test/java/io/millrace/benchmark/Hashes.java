package io.millrace.benchmark;

import io.millrace.fixture.RedisServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** One hash for each order. */
record Hashes(Bench bench) implements Outcome.Layout {
    private static final String CHECKPOINT = "millrace:";

    /** Only a checkpoint on each server is there before the first row. Later they count as rows, which no clock can tell. */
    @Override
    public long count() {
        long keys = bench.servers().stream()
                .mapToLong(server -> server.commands().dbsize())
                .sum();
        return keys <= bench.servers().size() ? 0 : keys;
    }

    @Override
    public List<String> command(int id) {
        return bench.load()
                .orders()
                .addRow(id, new ArrayList<>(List.of("HSET", bench.load().key(id))));
    }

    @Override
    public void check() throws IOException {
        BitSet seen = new BitSet();
        for (RedisServer server : bench.servers()) {
            try (Wire wire = new Wire(server)) {
                checkAll(wire, seen);
            }
        }
        BitSet all = new BitSet();
        all.set(1, bench.load().rows() + 1);
        all.xor(seen);
        Outcome.expect(all.nextSetBit(0), -1, "The first order that is missing or too many");
    }

    /** Redis finds each page of hashes while the one before is compared. */
    private void checkAll(Wire wire, BitSet seen) throws IOException {
        List<String> asked = List.of();
        wire.send("SCAN", "0", "COUNT", "500");
        for (boolean scanning = true; scanning || !asked.isEmpty(); ) {
            List<String> keys = new ArrayList<>();
            List<List<String>> hashes = new ArrayList<>();
            while (hashes.size() < asked.size()) {
                hashes.add(wire.texts());
            }
            if (scanning) {
                wire.size();
                String cursor = wire.text();
                wire.texts().stream().filter(key -> !key.startsWith(CHECKPOINT)).forEach(keys::add);
                for (String key : keys) {
                    wire.send("HGETALL", key);
                }
                scanning = !cursor.equals("0");
                if (scanning) {
                    wire.send("SCAN", cursor, "COUNT", "500");
                }
                wire.flush();
            }
            for (int i = 0; i < asked.size(); i++) {
                seen.set(check(asked.get(i), hashes.get(i)));
            }
            asked = keys;
        }
    }

    private int check(String key, List<String> fields) {
        int id = Integer.parseInt(key, key.lastIndexOf(':') + 1, key.length(), 10);
        Outcome.expect(key, bench.load().key(id), "A key");
        List<String> expected = bench.load().orders().addRow(id, new ArrayList<>(fields.size()));
        // Only a small hash keeps the order of its fields.
        if (!fields.equals(expected)) {
            Outcome.expect(Outcome.byName(fields), Outcome.byName(expected), key);
        }
        return id;
    }
}
