package io.millrace.service.document;

import io.millrace.util.Sha256;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes the digests and ids that are stored with a document. */
final class Digests {
    private Digests() {}

    static String of(String... parts) {
        String text = Stream.of(parts).map(part -> part.length() + ":" + part).collect(Collectors.joining());
        return HexFormat.of().formatHex(Sha256.of(text), 0, 16);
    }

    /** Slots and checkpoints are named after these ids, so this must never change. */
    static String id(String... parts) {
        return of(parts).substring(0, 8);
    }
}
