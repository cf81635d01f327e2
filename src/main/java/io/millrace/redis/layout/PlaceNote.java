package io.millrace.redis.layout;

import io.millrace.redis.format.Place;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Encodes the row note that lists a row's places. Each place is its kind, followed by its key and its member, each with
 * its length in front.
 */
final class PlaceNote {

    /** The version of the format, with which each field starts. */
    static final String TOPIC = "1";

    private final Bytes note = new Bytes(128);

    /** Parses a note. A damaged note lists no places, just like a lost one. */
    static List<Place> parse(byte[] note) {
        List<Place> places = new ArrayList<>();
        ByteBuffer in = ByteBuffer.wrap(note);
        try {
            while (in.hasRemaining()) {
                places.add(new Place(Place.Kind.of(in.get()), Resp.counted(in, ":"), Resp.counted(in, ":")));
            }
            return places;
        } catch (BufferUnderflowException | IllegalArgumentException damaged) {
            return List.of();
        }
    }

    void add(Place.Kind kind, Bytes key, Bytes member) {
        note.append(kind.code());
        write(key);
        write(member);
    }

    /** Returns the note and starts the next. */
    byte[] finish() {
        byte[] bytes = note.toByteArray();
        note.clear();
        return bytes;
    }

    private void write(Bytes text) {
        note.appendDigits(text.size()).append(':').append(text.array(), 0, text.size());
    }
}
