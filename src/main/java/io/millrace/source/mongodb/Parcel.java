package io.millrace.source.mongodb;

import java.util.Optional;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.json.JsonParseException;

/**
 * One event on its way through Debezium's connector, for which the server wraps it as an insert. The connector would
 * otherwise fail on a drop or a rename, and its buffer counts events, not bytes, so a large one travels as a label alone.
 *
 * @param size of the event's BSON
 * @param json the event; an empty object for a large one
 */
record Parcel(String collection, int size, String json) {
    static final int MOST_BYTES = 16 << 10;

    static final String PIPELINE = """
            [%s,
             {$project: {clusterTime: 1, collection: {$ifNull: ['$ns.coll', '']}, event: %s}},
             {$set: {size: {$bsonSize: '$event'}}},
             {$project: {clusterTime: 1, operationType: 'insert', ns: {db: 'millrace', coll: 'events'},
                         documentKey: {_id: {collection: '$collection', size: '$size'}},
                         fullDocument: {$cond: [{$lte: ['$size', %d]}, '$event', {$literal: {}}]}}}]""".formatted(ChangeStream.SELECTION, ChangeStream.PARTS, MOST_BYTES);

    static Parcel of(SourceRecord record) {
        BsonDocument label = BsonDocument.parse(((Struct) record.key()).getString("id"));
        return new Parcel(
                label.getString("collection").getValue(),
                label.getNumber("size").intValue(),
                ((Struct) record.value()).getString("after"));
    }

    /** Empty if it is large, or did not survive as JSON: a user's field named {@code $date} comes back as a date, and shorter. */
    Optional<RawBsonDocument> open() {
        try {
            return Optional.of(RawBsonDocument.parse(json))
                    .filter(event -> event.getByteBuffer().remaining() == size);
        } catch (JsonParseException | BSONException | IllegalArgumentException misread) {
            return Optional.empty();
        }
    }
}
