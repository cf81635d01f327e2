package io.millrace.source.mongodb;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.model.changestream.FullDocument;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The change events of one database as raw BSON, from a cluster time on. A thread of its own fetches the next reply
 * while the caller decodes the last one, so the caller never hangs on a silent server. At most two replies of 16 MB
 * each are held. After an election or a lost connection, the driver resumes once by itself, right after the last event.
 */
final class ChangeStream implements AutoCloseable {
    /** Stored positions count the events that pass this filter, so it must never change. */
    private static final BsonDocument FILTER = BsonDocument.parse("""
            {$match: {operationType: {$in:
              ['insert', 'update', 'replace', 'delete', 'drop', 'rename', 'dropDatabase']}}}""");

    /** An update's description is left out, because beside the document it could take the event over 16 MB. */
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {operationType: 1, clusterTime: 1, wallTime: 1, ns: 1, to: 1,
                        documentKey: 1, fullDocument: 1}}""");

    static final int EVENTS_PER_REPLY = 4096;

    /** Only an empty reply shows that the last transaction is over, so this wait delays that transaction. */
    private static final int EMPTY_REPLY_MILLIS = 20;

    private static final int CLOSE_MILLIS = 250;

    /** A resume token's data is hex text that begins with this type byte, followed by the cluster time. */
    private static final String TOKEN_PREFIX = "82";

    private final MongoConnection connection;
    private final long from;
    private final ExecutorService fetcher;
    private Future<Reply> nextReply;

    /** Only the fetcher's thread uses the cursor. */
    private @Nullable MongoChangeStreamCursor<RawBsonDocument> cursor;

    /**
     * One answer of the server. It has no events if the stream has reached the end of the oplog.
     *
     * @param scannedTo the cluster time up to which the server has searched the oplog
     * @param askedAtMillis when the request was sent, by this machine's clock
     */
    record Reply(List<RawBsonDocument> events, long scannedTo, long askedAtMillis) {}

    ChangeStream(MongoConnection connection, long from) {
        this.connection = connection;
        this.from = from;
        CustomizableThreadFactory threads =
                new CustomizableThreadFactory(Thread.currentThread().getName() + "-fetch-");
        threads.setDaemon(true);
        fetcher = Executors.newSingleThreadExecutor(threads);
        nextReply = fetcher.submit(this::fetch);
    }

    /**
     * The cluster time of the first event at or after {@code from}, if there is one yet. It throws if the account may
     * not read the stream, or if the oplog no longer reaches back so far.
     */
    static OptionalLong firstEventTime(MongoConnection connection, long from) {
        // The server scans the oplog until it has filled a reply, so a larger one could take minutes.
        try (MongoChangeStreamCursor<RawBsonDocument> probe = open(connection, from, 1)) {
            RawBsonDocument first = connection.run(database -> probe.tryNext());
            return first == null ? OptionalLong.empty() : OptionalLong.of(timeOf(first));
        }
    }

    /** Throws if the account may not read the stream. */
    static void requireAccess(MongoConnection connection, long from) {
        open(connection, from, 1).close();
    }

    static long timeOf(BsonDocument event) {
        return event.getTimestamp("clusterTime").getValue();
    }

    /** Returns null if no reply has come within that time. */
    @Nullable
    Reply poll(long millis) {
        try {
            Reply reply = nextReply.get(millis, MILLISECONDS);
            fetchAhead();
            return reply;
        } catch (TimeoutException notYet) {
            return null;
        } catch (ExecutionException failure) {
            Throwables.throwIfUnchecked(Objects.requireNonNull(failure.getCause()));
            throw new IllegalStateException(failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw connection.describe(interrupted).exception(interrupted);
        }
    }

    /** Any thread may call it. It waits briefly, so that the server's cursor is freed before the client closes. */
    @Override
    public synchronized void close() {
        if (fetcher.isShutdown()) {
            return;
        }
        fetcher.execute(() -> {
            if (cursor != null) {
                cursor.close();
            }
        });
        fetcher.shutdown();
        try {
            fetcher.awaitTermination(CLOSE_MILLIS, MILLISECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void fetchAhead() {
        if (fetcher.isShutdown()) {
            throw connection
                    .describe(new IllegalStateException("The stream is closed."))
                    .exception();
        }
        nextReply = fetcher.submit(this::fetch);
    }

    private Reply fetch() {
        if (cursor == null) {
            cursor = open(connection, from, EVENTS_PER_REPLY);
        }
        MongoChangeStreamCursor<RawBsonDocument> open = cursor;
        return connection.run(database -> readReply(open));
    }

    private static Reply readReply(MongoChangeStreamCursor<RawBsonDocument> cursor) {
        long askedAtMillis = System.currentTimeMillis();
        List<RawBsonDocument> events = new ArrayList<>();
        RawBsonDocument first = cursor.tryNext();
        if (first != null) {
            events.add(first);
            while (cursor.available() > 0) {
                events.add(cursor.next());
            }
        } else if (cursor.getServerCursor() == null) {
            throw new IllegalStateException("The server has ended the change stream.");
        }
        return new Reply(events, timeOfToken(Objects.requireNonNull(cursor.getResumeToken())), askedAtMillis);
    }

    private static long timeOfToken(BsonDocument resumeToken) {
        String data = resumeToken.getString("_data").getValue();
        if (!data.startsWith(TOKEN_PREFIX)) {
            throw new IllegalStateException("The resume token does not begin with a cluster time.");
        }
        return HexFormat.fromHexDigitsToLong(data, TOKEN_PREFIX.length(), TOKEN_PREFIX.length() + 2 * Long.BYTES);
    }

    private static MongoChangeStreamCursor<RawBsonDocument> open(MongoConnection connection, long from, int batchSize) {
        // The driver declares a plain cursor for raw documents, but returns one that has the resume token.
        return (MongoChangeStreamCursor<RawBsonDocument>)
                connection.run(database -> database.watch(List.of(FILTER, FIELDS))
                        .startAtOperationTime(new BsonTimestamp(from))
                        .fullDocument(FullDocument.WHEN_AVAILABLE)
                        .batchSize(batchSize)
                        .maxAwaitTime(EMPTY_REPLY_MILLIS, MILLISECONDS)
                        .withDocumentClass(RawBsonDocument.class)
                        .cursor());
    }
}
