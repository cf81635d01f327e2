package io.millrace.source.mongodb;

import io.millrace.model.problem.Problem;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Reads from the server the events that a {@link Parcel} could not carry. They are asked for in the log's order. */
final class SecondReader implements AutoCloseable {
    private static final int BATCH = 64;

    private final MongoConnection connection;
    private volatile @Nullable ChangeStream events;
    private int lastSecond;

    SecondReader(MongoConnection connection) {
        this.connection = connection;
    }

    RawBsonDocument read(BsonTimestamp time, BsonDocument token) {
        // Going on is cheaper than starting over in a transaction, and dearer than skipping seconds of other events.
        ChangeStream open = events;
        if (open == null || time.getTime() - lastSecond > 1) {
            close();
            open = new ChangeStream(connection, time.getValue(), BATCH);
            events = open;
        }
        lastSecond = time.getTime();
        for (RawBsonDocument event = open.next();
                event != null && ChangeStream.timeOf(event) <= time.getValue();
                event = open.next()) {
            if (event.getDocument("_id").getString("_data").equals(token.getString("_data"))) {
                return event;
            }
        }
        throw new Problem(
                        Problem.Code.SOURCE_BUSY,
                        "MongoDB did not send a large change when asked for it again.",
                        "Millrace reads the log again from there.")
                .exception();
    }

    @Override
    public void close() {
        ChangeStream open = events;
        events = null;
        if (open != null) {
            open.close();
        }
    }
}
