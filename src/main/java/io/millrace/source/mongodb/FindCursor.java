package io.millrace.source.mongodb;

import com.mongodb.client.ClientSession;
import io.millrace.model.problem.ProblemException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code find} and {@code getMore} as plain commands, because the driver's own cursor cannot read at a chosen
 * cluster time. It holds one reply, of 16 MB at most.
 */
final class FindCursor implements AutoCloseable {
    private static final BsonInt32 BATCH = new BsonInt32(4096);

    private final MongoConnection connection;
    private final BsonString collection;
    private final ClientSession session;
    private @Nullable BsonDocument opening;
    private Iterator<BsonValue> batch = Collections.emptyIterator();
    private long cursor;

    /** @param options further fields of the {@code find} command */
    FindCursor(MongoConnection connection, String collection, BsonDocument options, BsonDocument readConcern) {
        this.connection = connection;
        this.collection = new BsonString(collection);
        BsonDocument command = new BsonDocument("find", this.collection);
        command.putAll(options);
        opening = command.append("readConcern", readConcern).append("batchSize", BATCH);
        session = connection.startSession();
    }

    static BsonDocument at(BsonTimestamp time) {
        return new BsonDocument("level", new BsonString("snapshot")).append("atClusterTime", time);
    }

    static BsonDocument notBefore(BsonTimestamp time) {
        return new BsonDocument("level", new BsonString("majority")).append("afterClusterTime", time);
    }

    /** Returns null after the last document. */
    @Nullable
    RawBsonDocument next() {
        while (!batch.hasNext() && (opening != null || cursor != 0)) {
            BsonDocument command = opening != null
                    ? opening
                    : new BsonDocument("getMore", new BsonInt64(cursor))
                            .append("collection", collection)
                            .append("batchSize", BATCH);
            batch = Collections.emptyIterator();
            BsonDocument reply = run(command).getDocument("cursor");
            batch = reply.getArray(opening != null ? "firstBatch" : "nextBatch").iterator();
            cursor = reply.getInt64("id").getValue();
            opening = null;
        }
        return batch.hasNext() ? (RawBsonDocument) batch.next() : null;
    }

    @Override
    public void close() {
        try (session) {
            if (cursor != 0) {
                run(new BsonDocument("killCursors", collection)
                        .append("cursors", new BsonArray(List.of(new BsonInt64(cursor)))));
            }
        } catch (ProblemException unreachable) {
            // The server ends an abandoned cursor by itself.
        }
    }

    private BsonDocument run(BsonDocument command) {
        return connection.run(database -> database.runCommand(session, command, RawBsonDocument.class));
    }
}
