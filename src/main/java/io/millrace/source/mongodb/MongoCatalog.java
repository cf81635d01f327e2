package io.millrace.source.mongodb;

import com.mongodb.client.model.Filters;
import io.millrace.change.Column;
import io.millrace.change.DataType;
import io.millrace.change.Problem;
import io.millrace.change.TableName;
import io.millrace.source.Catalog;
import io.millrace.source.Table;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/** The database is the one schema, and its collections are the tables. Views and time series have no log and are left out. */
final class MongoCatalog implements Catalog {
    private final Server server;

    MongoCatalog(Server server) {
        this.server = server;
    }

    static Problem missing(TableName table) {
        return new Problem(
                Problem.Code.SOURCE_TABLE,
                "There is no collection " + table + ".",
                "Create it, or delete the entity. Views and time series cannot be read.");
    }

    Map<TableName, CollectionInfo> collections() {
        Map<TableName, CollectionInfo> collections = new HashMap<>();
        return server.run(database -> {
            database.listCollections(BsonDocument.class)
                    .filter(Filters.and(
                            Filters.eq("type", "collection"), Filters.not(Filters.regex("name", "^system\\."))))
                    .map(listed -> CollectionInfo.of(server.databaseName(), listed))
                    .forEach(collection -> collections.put(collection.name(), collection));
            return collections;
        });
    }

    @Override
    public List<String> schemas() {
        return List.of(server.databaseName());
    }

    @Override
    public List<TableName> tables(String schema) {
        return collections().keySet().stream()
                .filter(table -> table.schema().equals(schema))
                .sorted(Comparator.comparing(TableName::name))
                .toList();
    }

    @Override
    public Map<TableName, Table> describe(Collection<TableName> tables) {
        Map<TableName, CollectionInfo> existing = collections();
        Map<TableName, Table> described = new HashMap<>();
        for (TableName table : tables) {
            CollectionInfo collection = existing.get(table);
            if (collection != null) {
                described.put(table, collection.table());
            }
        }
        return described;
    }

    /** No statement helps, so the refusal that would quote one is replaced. */
    @Override
    public String howToLogOldValues(Table table, List<Column> columns) {
        throw new Problem(
                        Problem.Code.NOT_SUPPORTED,
                        "The entity needs the old fields of " + table.schema().name()
                                + ", and of an old MongoDB document Millrace knows only the _id.",
                        "Do without includeBeforeImage, a stream's 'where' on other fields, and keys to invalidate"
                                + " that are made of other fields.")
                .exception();
    }

    @Override
    public Map<DataType, List<String>> typeNames() {
        return Map.of(Rows.ID.type(), List.of(Rows.ID.sourceType()), Rows.REST.type(), List.of(Rows.REST.sourceType()));
    }
}
