package io.millrace.source.mongodb;

import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import java.util.List;
import java.util.Set;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/**
 * A collection as the catalogue describes it.
 *
 * @param uuid changes when the collection is dropped and made again
 * @param keepsPostImages whether the log has each document as an update left it
 */
record CollectionInfo(TableName name, String uuid, boolean capped, boolean keepsPostImages) {
    static CollectionInfo of(String database, BsonDocument listed) {
        BsonDocument options = listed.getDocument("options");
        return new CollectionInfo(
                new TableName(database, listed.getString("name").getValue()),
                listed.getDocument("info").getBinary("uuid").asUuid().toString(),
                options.getBoolean("capped", BsonBoolean.FALSE).getValue(),
                options.getDocument("changeStreamPreAndPostImages", new BsonDocument())
                        .getBoolean("enabled", BsonBoolean.FALSE)
                        .getValue());
    }

    Table table() {
        Table.Detail detail = new Table.Detail(false, false, true, 0, 0, 0);
        return new Table(
                DocumentRows.schema(name),
                Table.Kind.TABLE,
                List.of(detail, detail),
                List.of(DocumentRows.ID),
                List.of(List.of(DocumentRows.ID)),
                Set.of(DocumentRows.ID));
    }

    String howToKeepPostImages() {
        return "db.getSiblingDB(%s).runCommand({collMod: %s, changeStreamPreAndPostImages: {enabled: true}})"
                .formatted(DocumentIds.quote(name.schema()), DocumentIds.quote(name.name()));
    }
}
