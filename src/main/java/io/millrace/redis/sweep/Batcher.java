package io.millrace.redis.sweep;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Collects items, and passes them on in batches of a fixed size. */
final class Batcher {

    private final int size;
    private final Consumer<List<byte[]>> next;
    private List<byte[]> gathered = new ArrayList<>();

    Batcher(int size, Consumer<List<byte[]>> next) {
        this.size = size;
        this.next = next;
    }

    void add(byte[] item) {
        gathered.add(item);
        if (gathered.size() == size) {
            flush();
        }
    }

    void flush() {
        if (!gathered.isEmpty()) {
            next.accept(gathered);
            gathered = new ArrayList<>();
        }
    }
}
