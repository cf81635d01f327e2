package io.millrace.source.mongodb;

import io.debezium.connector.mongodb.ResumeTokens;
import io.debezium.connector.mongodb.SourceInfo;
import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.debezium.Bookmark;
import io.millrace.source.debezium.Dialect;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Turns the connector's records into changes. */
final class EventDecoder implements Dialect.Decoder {
    private final String database;
    private final Arrivals arrivals;
    private final PositionTracker progress;
    private final SecondReader secondReader;
    private final DocumentRows rows = new DocumentRows();
    private final Map<String, TableSchema> schemas = new HashMap<>();
    private @Nullable Interest interest;
    private @Nullable Transaction transaction;
    private long lastEvent;
    private long levelAtMillis;
    private boolean spent;

    EventDecoder(MongoConnection connection, Arrivals arrivals, Bookmark from) {
        this.arrivals = arrivals;
        database = connection.databaseName();
        progress = new PositionTracker(from.position());
        secondReader = new SecondReader(connection);
        Trail trail = Trail.of(from);
        lastEvent = trail.lastEvent();
        trail.arrivals().forEach(arrivals::note);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // The seam says that another instance is another interest.
    public void decode(SourceRecord record, Interest wanted, Consumer<Change> changes) {
        if (wanted != interest) {
            interest = wanted;
            schemas.clear();
        }
        Struct value = (Struct) record.value();
        BsonTimestamp time = new BsonTimestamp(number(record, SourceInfo.TIMESTAMP), number(record, SourceInfo.ORDER));
        if (value.schema().field("op") != null) {
            event(record, time, changes);
        } else if (time.getTime() == -1) {
            // Only the heartbeat of an empty reply has no time. The others follow an event, whatever comes next.
            progress.dryAt(ResumeTokens.getTimestamp(token(record)).getValue(), changes);
            levelAtMillis = value.getInt64("ts_ms");
            secondReader.close();
        }
    }

    @Override
    public Position position() {
        return progress.position();
    }

    @Override
    public Bookmark bookmark() {
        return new Trail(lastEvent, arrivals.all()).at(progress.betweenTransactions());
    }

    @Override
    public long levelAtMillis() {
        return levelAtMillis;
    }

    @Override
    public boolean isSpent() {
        return spent;
    }

    @Override
    public void close() {
        secondReader.close();
    }

    private void event(SourceRecord record, BsonTimestamp time, Consumer<Change> changes) {
        Position position = progress.event(time.getValue(), changes);
        if (position.ordinal() == 1) {
            transaction = null;
            lastEvent = time.getValue();
        }
        Parcel parcel = Parcel.of(record);
        TableSchema schema = schemaOf(parcel.collection());
        Optional<RawBsonDocument> opened = parcel.open();
        if (schema.columns().isEmpty()) {
            opened.ifPresent(event -> noteEffects(event, changes));
            return;
        }
        RawBsonDocument event = opened.orElseGet(() -> secondReader.read(time, token(record)));
        progress.hold(change(event, schema, position), changes);
        noteEffects(event, changes);
    }

    private void noteEffects(BsonDocument event, Consumer<Change> changes) {
        String operation = event.getString("operationType").getValue();
        if (operation.equals("dropDatabase")) {
            // The server ends the stream here.
            progress.dryAt(lastEvent, changes);
            spent = true;
        } else if (operation.equals("rename")) {
            String arrived = event.getDocument("to").getString("coll").getValue();
            if (event.getDocument("to").getString("db").getValue().equals(database)
                    && !schemaOf(arrived).columns().isEmpty()) {
                arrivals.note(arrived, lastEvent);
            }
        }
    }

    private Change change(RawBsonDocument event, TableSchema schema, Position position) {
        if (transaction == null) {
            transaction = ClusterTime.transaction(
                    position.commit(), event.getDateTime("wallTime").getValue());
        }
        Operation operation = switch (event.getString("operationType").getValue()) {
            case "insert" -> Operation.INSERT;
            case "update", "replace" -> Operation.UPDATE;
            case "delete" -> Operation.DELETE;
            default -> Operation.TRUNCATE;
        };
        if (operation == Operation.TRUNCATE) {
            return new Change(operation, schema, position, transaction, Row.NONE, Row.NONE);
        }
        BsonValue id = DocumentIds.of(event.getDocument("documentKey"));
        // An update has its document only where the collection keeps post-images. Delivery looks up the others.
        Row row = rows.of(schema, id, event.get("fullDocument") instanceof RawBsonDocument whole ? whole : null);
        return operation == Operation.DELETE
                ? new Change(operation, schema, position, transaction, row, Row.NONE)
                : new Change(operation, schema, position, transaction, Row.NONE, row);
    }

    private TableSchema schemaOf(String collection) {
        return schemas.computeIfAbsent(collection, name -> {
            TableSchema whole = DocumentRows.schema(new TableName(database, name));
            return whole.withColumns(Objects.requireNonNull(interest).columnsOf(whole));
        });
    }

    private static int number(SourceRecord record, String name) {
        return ((Number) Objects.requireNonNull(record.sourceOffset().get(name))).intValue();
    }

    private static BsonDocument token(SourceRecord record) {
        return ResumeTokens.fromBase64((String) record.sourceOffset().get(SourceInfo.RESUME_TOKEN));
    }
}
