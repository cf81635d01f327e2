package io.millrace.source.mongodb;

import static java.util.Map.entry;

import io.debezium.connector.mongodb.SourceInfo;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.debezium.Bookmark;
import io.millrace.source.debezium.Dialect;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/** The change stream of one database. */
final class MongoDialect implements Dialect {
    private final MongoConnection connection;
    private final Arrivals arrivals;
    private final String ticket;

    MongoDialect(MongoConnection connection, Arrivals arrivals) {
        this.connection = connection;
        this.arrivals = arrivals;
        ticket = EngineLogin.admit(connection);
    }

    @Override
    public Bookmark end(int history) {
        long time = connection.member().lastMajorityWrite();
        // So that an account which may not read the log hears of it now.
        new ChangeStream(connection, time).close();
        return new Trail(0, Map.of()).at(ClusterTime.past(history, time));
    }

    @Override
    public boolean continues(Bookmark from, @Nullable Position read) {
        long resumeAt = from.position().commit();
        if (connection.member().lastWrite() + 1 < Math.max(resumeAt, read == null ? 0 : read.commit())) {
            throw new Problem(
                            Problem.Code.SOURCE_BUSY,
                            "This member's oplog ends before the place up to which Millrace has read.",
                            "Wait until it has caught up, and check its clock if it never does.")
                    .exception();
        }
        return isSameOplog(Trail.of(from).lastEvent()) && reaches(resumeAt);
    }

    @Override
    public Map<String, String> properties() {
        return Map.ofEntries(
                entry("connector.class", EngineConnector.class.getName()),
                entry("mongodb.connection.string", connection.address()),
                entry("mongodb.authentication.class", EngineLogin.class.getName()),
                entry(EngineLogin.TICKET, ticket),
                entry("snapshot.mode", "no_data"),
                // It takes only resume tokens. The server refuses a time that the oplog no longer has.
                entry("internal.log.position.check.enable", "false"),
                entry("capture.scope", "database"),
                entry("capture.target", connection.databaseName()),
                entry("capture.mode", "change_streams_update_full"),
                entry("capture.mode.full.update.type", "post_image"),
                entry("cursor.pipeline", Parcel.PIPELINE),
                entry("cursor.pipeline.order", "user_only"),
                // With the size of a parcel, this bounds the connector's own buffer.
                entry("max.batch.size", "256"),
                // Only an empty reply tells that the last transaction is over, so it waits this long.
                entry("cursor.max.await.time.ms", "20"),
                entry("heartbeat.interval.ms", "5"));
    }

    @Override
    public Map<String, ?> offset(Bookmark from) {
        BsonTimestamp time = new BsonTimestamp(from.position().commit());
        return Map.of(SourceInfo.TIMESTAMP, time.getTime(), SourceInfo.ORDER, time.getInc());
    }

    @Override
    public Decoder decoder(Bookmark from) {
        return new EventDecoder(connection, arrivals, from);
    }

    @Override
    public Problem describe(Throwable failure) {
        return connection.describe(failure);
    }

    /** A server that was restored, or set up anew, takes any starting time but lacks the event. */
    private boolean isSameOplog(long lastEvent) {
        if (lastEvent == 0) {
            return true;
        }
        try (ChangeStream events = new ChangeStream(connection, lastEvent)) {
            BsonDocument first = events.next();
            return first != null && ChangeStream.timeOf(first) == lastEvent;
        } catch (ProblemException failure) {
            // On an idle database the last event leaves the oplog in time.
            return rolled(failure);
        }
    }

    private boolean reaches(long time) {
        try (ChangeStream events = new ChangeStream(connection, time)) {
            events.next();
            return true;
        } catch (ProblemException failure) {
            return !rolled(failure);
        }
    }

    /** Throws any other failure. */
    private static boolean rolled(ProblemException failure) {
        if (!MongoFailures.hasCode(failure, MongoFailures.OPLOG_ROLLED)) {
            throw failure;
        }
        return true;
    }
}
