package io.millrace.redis.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.redis.connection.Read;
import io.millrace.redis.format.Codecs;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Structure;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Finds the members of sets, sorted sets and hashes that a sweep removes. Such a key belongs wholly to its entity,
 * unless the output's member is a constant.
 */
final class MemberScanner {

    /**
     * The first pages of this many keys are read at once, each with this many members. Most keys need no further page.
     */
    private static final int FIRST_PAGES = 64;

    private final KeyScanner scanner;
    private final Predicate<byte[]> keep;
    private final Batcher orphans;

    MemberScanner(KeyScanner scanner, Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
        this.scanner = scanner;
        this.keep = keep;
        this.orphans = new Batcher(KeyScanner.BATCH, found);
    }

    void of(ParsedOutput parsed) {
        Structure structure = parsed.structure();
        byte[] only = parsed.constantMember().orElse(null);
        Predicate<byte[]> ours = member -> only == null || Arrays.equals(member, only);
        Batcher keys = new Batcher(FIRST_PAGES, batch -> scan(structure, batch, ours));
        if (parsed.key().isConstant()) {
            keys.add(Codecs.text(parsed.output().keyCodec(), parsed.key().head()));
        } else {
            scanner.keys(
                    parsed.keys(),
                    structure,
                    key -> only != null && keep.test(new Place(Place.Kind.of(structure), key, only).bytes()),
                    batch -> batch.forEach(keys::add));
        }
        keys.flush();
        orphans.flush();
    }

    void ofHash(String key) {
        scan(Structure.FIELD, List.of(key.getBytes(UTF_8)), member -> true);
        orphans.flush();
    }

    private void scan(Structure structure, List<byte[]> keys, Predicate<byte[]> ours) {
        List<Optional<Read.Page>> firstPages = scanner.read(keys.stream()
                .map(key -> Read.members(structure, key, Read.Page.FIRST, FIRST_PAGES))
                .toList());
        for (int i = 0; i < keys.size(); i++) {
            byte[] key = keys.get(i);
            Read.Page page = firstPages.get(i).orElse(Read.Page.EMPTY);
            while (true) {
                for (byte[] member : page.members()) {
                    byte[] place = new Place(Place.Kind.of(structure), key, member).bytes();
                    if (ours.test(member) && !keep.test(place)) {
                        orphans.add(place);
                    }
                }
                if (page.isLast()) {
                    break;
                }
                page = scanner.read(List.of(Read.members(structure, key, page.cursor(), KeyScanner.BATCH / 4)))
                        .get(0)
                        .orElse(Read.Page.EMPTY);
            }
        }
    }
}
