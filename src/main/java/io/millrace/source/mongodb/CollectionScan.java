package io.millrace.source.mongodb;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableSchema;
import io.millrace.source.Baseline;
import io.millrace.source.KeyOrder;
import io.millrace.source.KeyRange;
import io.millrace.source.TableScan;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Reads a collection in ranges of its {@code _id} index. A range includes its lower bound and excludes its upper one.
 * The bounds are given as those of the index, because {@code $gt} would stay within one type of {@code _id}.
 */
final class CollectionScan implements TableScan, KeyOrder {
    private static final BsonDocument BY_ID = new BsonDocument(DocumentRows.ID.name(), new BsonInt32(1));

    private final MongoConnection connection;
    private final CollectionInfo collection;
    private final long time;
    private final @Nullable IntSupplier history;
    private final Position describedAt;
    private volatile long notBefore;

    /**
     * @param time a cluster time from before the collection was described
     * @param history gives the log's history; null without a log, which also works on a standalone server
     */
    CollectionScan(MongoConnection connection, CollectionInfo collection, long time, @Nullable IntSupplier history) {
        this.connection = connection;
        this.collection = collection;
        this.time = time;
        this.history = history;
        describedAt = history == null ? Position.START : ClusterTime.past(history.getAsInt(), time);
        notBefore = time;
    }

    @Override
    public Table table() {
        return collection.table();
    }

    @Override
    public Baseline baseline() {
        return CollectionBaselines.baseline(collection, time);
    }

    @Override
    public long estimatedRows() {
        return connection.run(
                database -> database.getCollection(collection.name().name()).estimatedDocumentCount());
    }

    @Override
    public Position describedAt() {
        return describedAt;
    }

    @Override
    public Position position() {
        return history == null
                ? Position.START
                : ClusterTime.past(history.getAsInt(), connection.member().lastWrite());
    }

    /** There is nothing to poll, since each later read makes the server wait for this time itself. */
    @Override
    public Writers presentWriters() {
        if (history != null) {
            notBefore = Math.max(notBefore, connection.member().lastWrite());
        }
        return Writers.NONE;
    }

    @Override
    public Optional<KeyOrder> orderWithin(List<Column> key) {
        return key.contains(DocumentRows.ID) ? Optional.of(this) : Optional.empty();
    }

    @Override
    public String name() {
        return collection.uuid();
    }

    @Override
    public Optional<String> boundAfter(KeyRange range, int rows) {
        BsonDocument options = within(range)
                .append("projection", BY_ID)
                .append("skip", new BsonInt32(rows))
                .append("limit", new BsonInt32(1));
        try (FindCursor find = find(options)) {
            return Optional.ofNullable(find.next()).map(CollectionScan::boundOf);
        }
    }

    @Override
    public Chunk read(TableSchema projection, KeyRange range, long maxBytes) {
        DocumentRows rows = new DocumentRows();
        try (FindCursor find = find(within(range))) {
            return Chunk.of(
                    () -> {
                        RawBsonDocument document = find.next();
                        return document == null ? null : rows.of(projection, document);
                    },
                    maxBytes);
        }
    }

    private FindCursor find(BsonDocument options) {
        return new FindCursor(
                connection,
                collection.name().name(),
                options,
                history == null ? new BsonDocument() : FindCursor.notBefore(new BsonTimestamp(notBefore)));
    }

    private static BsonDocument within(KeyRange range) {
        BsonDocument options = new BsonDocument("hint", BY_ID).append("sort", BY_ID);
        Optional.ofNullable(range.from()).ifPresent(bound -> options.append("min", parse(bound)));
        Optional.ofNullable(range.to()).ifPresent(bound -> options.append("max", parse(bound)));
        return options;
    }

    private static String boundOf(RawBsonDocument id) {
        ByteBuffer bytes = Base64.getEncoder().encode(id.getByteBuffer().asNIO());
        return US_ASCII.decode(bytes).toString();
    }

    private static BsonDocument parse(String bound) {
        return new RawBsonDocument(Base64.getDecoder().decode(bound));
    }
}
