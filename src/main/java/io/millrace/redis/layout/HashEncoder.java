package io.millrace.redis.layout;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Resp;
import io.millrace.redis.layout.ColumnFields.Gap;
import io.millrace.util.Bytes;
import java.util.Set;
import java.util.TreeSet;

/** Encodes each row as one hash, which is the default for a route without outputs. */
final class HashEncoder implements Encoder {
    private static final byte[] HSET = Resp.words("HSET");
    private static final byte[] HDEL = Resp.words("HDEL");
    private static final byte[] DEL = Resp.words("DEL");
    private static final byte[] PERSIST = Resp.words("PERSIST");
    private static final byte[] EXPIRE = Resp.words("EXPIRE");

    /** The bytes to reserve for the headers of a row's commands. */
    private static final int HEADERS = 192;

    private final String partId;
    private final RowShape shape;
    private final KeyWriter keys;
    private final ColumnFields fields;
    private final boolean omitsNulls;
    private final boolean mayRemoveFields;
    private final boolean endsExpiry;
    private final boolean isDocument;
    private final boolean copiesAfresh;
    private final int staleCount;
    private final byte[] staleNames;
    private final byte[] ttl;

    HashEncoder(Destination destination, RowShape shape, StaleFields staleFields, boolean mayRemoveFields) {
        Settings settings = destination.settings();
        Setting.BinaryEncoding binary = settings.get(Setting.BINARY_ENCODING);
        String forNull = ColumnFields.forNullInHash(settings);
        Set<String> stale = new TreeSet<>(staleFields.fields());
        shape.fields().forEach(field -> stale.remove(field.name()));
        long ttlSeconds = settings.get(Setting.TTL_SECONDS);

        this.partId = destination.partId();
        this.shape = shape;
        this.keys = new KeyWriter(destination.naming(), shape.keys(), binary);
        this.fields = new ColumnFields(shape.fields(), binary, forNull);
        this.omitsNulls = forNull == null;
        this.mayRemoveFields = mayRemoveFields;
        this.endsExpiry = staleFields.expiry() && ttlSeconds == 0;
        this.isDocument = shape.spreads();
        this.copiesAfresh = staleFields.hasUnknownFields();
        this.staleCount = stale.size();
        this.staleNames = Resp.words(stale.toArray(String[]::new));
        this.ttl = ttlSeconds > 0 ? Resp.words(Long.toString(ttlSeconds)) : new byte[0];
    }

    @Override
    public void change(Change change, CommandBuffer out) {
        switch (change.operation()) {
            case INSERT -> replace(change.after(), out);
            case UPDATE -> {
                if (shape.movesKey(change)) {
                    begin(DEL, keys.of(Encoders.oldKey(change, shape)), 0, out);
                }
                replace(change.after(), out);
            }
            case DELETE -> begin(DEL, keys.of(change.before()), 0, out);
            case TRUNCATE -> {}
        }
    }

    @Override
    public void vanished(Change change, CommandBuffer out) {
        // A later change removes or moves the row. Until then, a missing hash is better than an incomplete one.
        if (shape.movesKey(change)) {
            begin(DEL, keys.of(Encoders.oldKey(change, shape)), 0, out);
        }
        begin(DEL, keys.of(change.after()), 0, out);
    }

    @Override
    public void remove(byte[] place, CommandBuffer out) {
        Place.parse(place).remove(out.begin(partId));
    }

    @Override
    public void copyMarker(Position cut, CommandBuffer out) {}

    @Override
    public void copied(Row row, Position cut, long number, CommandBuffer out) {
        replace(row, out);
    }

    /** Writes the row, and removes what earlier mappings may have left on its key. */
    private void replace(Row row, CommandBuffer out) {
        boolean afresh = copiesAfresh && fields.count(row, Gap.UNCHANGED) == 0;
        if (afresh) {
            begin(DEL, keys.of(row), 0, out);
        }
        write(row, afresh ? 0 : staleCount, out);
        if (endsExpiry) {
            begin(PERSIST, keys.of(row), 0, out);
        }
    }

    @Override
    public byte[] key(Row row) {
        return keys.of(row).toByteArray();
    }

    private void write(Row row, int stale, CommandBuffer out) {
        Bytes key = keys.of(row);
        int pairs = fields.pairCount(row);
        int removed = stale + (omitsNulls ? fields.count(row, Gap.NULL) : 0);
        // Deleting the hash first is the last resort, since it also removes other programs' fields and would lose
        // unchanged cells. A document always needs it, because nothing says which fields it had before.
        if (isDocument || (removed > 0 && (pairs == 0 || !mayRemoveFields) && fields.count(row, Gap.UNCHANGED) == 0)) {
            begin(DEL, key, 0, out);
            removed = 0;
        }
        if (pairs > 0) {
            Bytes wire = begin(HSET, key, 2 * pairs, out);
            wire.reserve(fields.room(row) + staleNames.length + 2 * key.size() + HEADERS);
            fields.pairs(row, wire);
        }
        if (removed > 0) {
            fields.names(
                    row,
                    Gap.NULL,
                    begin(HDEL, key, removed, out).append(staleNames, 0, stale > 0 ? staleNames.length : 0));
        }
        if (ttl.length > 0) {
            begin(EXPIRE, key, 1, out).append(ttl);
        }
    }

    private Bytes begin(byte[] command, Bytes key, int arguments, CommandBuffer out) {
        Bytes wire = Resp.array(out.begin(partId), 2 + arguments).append(command);
        Resp.bulk(wire, key);
        return wire;
    }
}
