package io.millrace.source.mongodb;

import com.mongodb.MongoExecutionTimeoutException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.DocumentCatalog;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;

/** The database is the one schema, and its collections are the tables. Views and time series have no log and are left out. */
final class MongoCatalog implements DocumentCatalog {
    private static final int SAMPLE = 1000;
    private static final int SEARCH_SECONDS = 2;

    private final MongoConnection connection;

    MongoCatalog(MongoConnection connection) {
        this.connection = connection;
    }

    static Problem missing(TableName table) {
        return new Problem(
                Problem.Code.SOURCE_TABLE,
                "There is no collection " + table + ".",
                "Create it, or delete the entity. Views and time series cannot be read.");
    }

    Map<TableName, CollectionInfo> collections() {
        Map<TableName, CollectionInfo> collections = new HashMap<>();
        return connection.run(database -> {
            database.listCollections(BsonDocument.class)
                    .filter(Filters.and(
                            Filters.eq("type", "collection"), Filters.not(Filters.regex("name", "^system\\."))))
                    .map(listed -> CollectionInfo.of(connection.databaseName(), listed))
                    .forEach(collection -> collections.put(collection.name(), collection));
            return collections;
        });
    }

    @Override
    public List<String> schemas() {
        return List.of(connection.databaseName());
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

    @Override
    public Set<String> fieldNames(TableName collection, Collection<String> sought) {
        return connection.run(database -> {
            MongoCollection<BsonDocument> documents = database.getCollection(collection.name(), BsonDocument.class);
            Set<String> names = new HashSet<>();
            documents
                    .aggregate(List.of(
                            Aggregates.sample(SAMPLE),
                            BsonDocument.parse(
                                    "{$project: {name: {$map: {input: {$objectToArray: '$$ROOT'}, in: '$$this.k'}}}}"),
                            Aggregates.unwind("$name"),
                            Aggregates.group("$name")))
                    .forEach(field -> names.add(field.getString("_id").getValue()));
            names.remove(DocumentRows.ID.name());
            for (String name : sought) {
                if (!names.contains(name) && isInAny(documents, name)) {
                    names.add(name);
                }
            }
            return names;
        });
    }

    @Override
    public Optional<String> howToLogUpdatedDocuments(TableName collection) {
        return Optional.ofNullable(collections().get(collection))
                .filter(info -> !info.keepsPostImages())
                .map(CollectionInfo::howToKeepPostImages);
    }

    /** A name that begins with a dollar sign would be an operator in the query. */
    private static boolean isInAny(MongoCollection<BsonDocument> documents, String name) {
        try {
            return !name.startsWith("$")
                    && name.indexOf(0) < 0
                    && documents
                                    .find(Filters.exists(name))
                                    .projection(Projections.include(DocumentRows.ID.name()))
                                    .maxTime(SEARCH_SECONDS, TimeUnit.SECONDS)
                                    .first()
                            != null;
        } catch (MongoExecutionTimeoutException tooMany) {
            return false;
        }
    }

    /** No command makes Millrace read old documents, so this throws a refusal of its own. */
    @Override
    public List<String> howToLogOldValues(Table table, List<Column> columns) {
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
        return Map.of(
                DocumentRows.ID.type(),
                List.of(DocumentRows.ID.sourceType()),
                DocumentRows.REST.type(),
                List.of(DocumentRows.REST.sourceType()));
    }
}
