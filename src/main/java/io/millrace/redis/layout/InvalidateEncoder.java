package io.millrace.redis.layout;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.Resp;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.util.Bytes;
import java.util.Arrays;
import java.util.List;

/** Removes the keys under which an application may have cached a row, for both its old and its new values. */
final class InvalidateEncoder extends OutputsEncoder {

    private static final byte[] UNLINK = Resp.words("UNLINK");

    private final List<CacheKey> cacheKeys;
    private final Bytes key = new Bytes(64);

    InvalidateEncoder(Destination destination, RowShape shape) {
        super(destination, shape);
        cacheKeys = destination.parsedOutputs(shape).stream()
                .map(parsed -> new CacheKey(
                        new TemplateWriter(parsed.key(), shape, parsed.output().keyCodec(), parsed.binary(), false),
                        parsed.output().repeatAfterMs()))
                .toList();
    }

    @Override
    public void change(Change change, CommandBuffer out) {
        Row before = filled(change.before(), change.after());
        Row after = filled(change.after(), change.before());
        for (CacheKey cacheKey : cacheKeys) {
            byte[] old = keyOf(cacheKey, before);
            byte[] next = keyOf(cacheKey, after);
            unlink(old, cacheKey.repeatAfterMillis, out);
            if (!Arrays.equals(old, next)) {
                unlink(next, cacheKey.repeatAfterMillis, out);
            }
        }
    }

    @Override
    public void remove(byte[] place, CommandBuffer out) {
        unlink(place, 0, out);
    }

    @Override
    public void copied(Row row, Position cut, long number, CommandBuffer out) {}

    private static Row filled(Row row, Row other) {
        return row.hasUnchanged() && other.isPresent() ? row.filledFrom(other) : row;
    }

    /** Returns the row's cache key, or an empty array if it has none. */
    private byte[] keyOf(CacheKey cacheKey, Row row) {
        key.clear();
        if (row.isPresent() && cacheKey.text.applies(row)) {
            cacheKey.text.append(row, key);
        }
        return key.toByteArray();
    }

    private void unlink(byte[] name, long repeatAfterMillis, CommandBuffer out) {
        if (name.length > 0) {
            Resp.bulk(Resp.array(out.begin(partId), 2).append(UNLINK), name);
            if (repeatAfterMillis > 0) {
                out.unlinkAgain(name, repeatAfterMillis);
            }
        }
    }

    private record CacheKey(ArgumentWriter text, long repeatAfterMillis) {}
}
