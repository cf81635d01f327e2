package io.millrace.redis;

import static io.millrace.redis.Samples.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Writes and reads the notes that a copy makes on the embedded rows of the part {@code t}. Rows have numbers, and each
 * document has four.
 *
 * @param keys makes the key of a row, and of a document, from its number
 */
record EmbedNotes(Sender sender, boolean sealed, IntFunction<Object> keys) {
    static final String NAME = "millrace:p:a:notes:t";
    static final String TOPIC = "p1.1";

    private static final int BATCH = 2000;

    EmbedNotes(Sender sender) {
        this(sender, false, Integer::valueOf);
    }

    RowNotes notes() {
        return sender.session.notes("t", TOPIC, sealed);
    }

    byte[] id(int number) {
        return stored(0, row(keys.apply(number)));
    }

    byte[] note(int number) {
        return stored(Position.BYTES, row(keys.apply(1 + number / 4)));
    }

    void write(int from, int to) {
        for (int first = from; first < to; first += BATCH) {
            sender.write(writing(first, Math.min(to, first + BATCH)));
        }
    }

    CommandBuffer writing(int from, int to) {
        CommandBuffer commands = new CommandBuffer(4096);
        RowNotes notes = notes();
        IntStream.range(from, to).forEach(number -> notes.set(id(number), note(number), commands));
        return commands;
    }

    List<byte[]> read(int from, int to) {
        NoteCache cache = new NoteCache();
        RowNotes notes = notes();
        IntStream.range(from, to).forEach(number -> notes.want(id(number), cache));
        sender.session.readNotes(cache);
        return IntStream.range(from, to)
                .mapToObj(number -> notes.get(id(number), cache))
                .toList();
    }

    void assertPresent(int from, int to) {
        for (int first = from; first < to; first += BATCH) {
            List<byte[]> found = read(first, Math.min(to, first + BATCH));
            for (int i = 0; i < found.size(); i++) {
                assertThat(found.get(i)).as("the note of %d", first + i).isEqualTo(note(first + i));
            }
        }
    }

    void assertAbsent(int from, int to) {
        assertThat(read(from, to)).allMatch(note -> note.length == 0);
    }

    private static byte[] stored(int zeros, Row row) {
        ByteBuffer out = ByteBuffer.allocate(zeros + row.byteSize()).position(zeros);
        row.writeTo(out);
        return out.array();
    }
}
