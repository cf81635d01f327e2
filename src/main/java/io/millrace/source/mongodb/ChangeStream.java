package io.millrace.source.mongodb;

import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.changestream.FullDocument;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** A database's change events as BSON, from some cluster time on. It holds one reply, of 16 MB at most. */
final class ChangeStream implements AutoCloseable {
    /** It must never change what it lets through, since positions count the events. */
    static final String SELECTION = """
            {$match: {operationType: {$in:
              ['insert', 'update', 'replace', 'delete', 'drop', 'rename', 'dropDatabase']}}}""";

    /** The description of an update is left out: beside the document, it could take the event over 16 MB. */
    static final String PARTS = """
            {operationType: '$operationType', wallTime: '$wallTime', clusterTime: '$clusterTime', to: '$to',
             documentKey: '$documentKey', fullDocument: '$fullDocument'}""";

    private static final int WAIT_MILLIS = 100;

    private final MongoConnection connection;
    private final MongoCursor<RawBsonDocument> cursor;

    /** For a look at the first event only. Opening scans the oplog until it has a whole batch, which can take minutes. */
    ChangeStream(MongoConnection connection, long from) {
        this(connection, from, 1);
    }

    ChangeStream(MongoConnection connection, long from, int batch) {
        this.connection = connection;
        List<BsonDocument> stages =
                List.of(BsonDocument.parse(SELECTION), BsonDocument.parse("{$project: " + PARTS + "}"));
        cursor = connection.run(database -> database.watch(stages)
                .startAtOperationTime(new BsonTimestamp(from))
                .fullDocument(FullDocument.WHEN_AVAILABLE)
                .batchSize(batch)
                .maxAwaitTime(WAIT_MILLIS, TimeUnit.MILLISECONDS)
                .withDocumentClass(RawBsonDocument.class)
                .cursor());
    }

    static long timeOf(BsonDocument event) {
        return event.getTimestamp("clusterTime").getValue();
    }

    /** Null at the end of the oplog. */
    @Nullable
    RawBsonDocument next() {
        return connection.run(database -> {
            RawBsonDocument event = cursor.tryNext();
            // The reply that opens a stream may be empty without having reached the end.
            return event != null ? event : cursor.tryNext();
        });
    }

    @Override
    public void close() {
        cursor.close();
    }
}
