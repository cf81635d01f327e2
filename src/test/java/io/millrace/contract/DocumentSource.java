package io.millrace.contract;

import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import java.util.stream.IntStream;

/** MongoDB, with post-images. */
record DocumentSource(MongoTestDatabase database) implements SourceUnderTest {

    static DocumentSource create() {
        return new DocumentSource(MongoServer.shared().createDatabase());
    }

    @Override
    public String scope() {
        return database.name();
    }

    @Override
    public String definition(String entity) {
        return MongoTestDatabase.withPlainId(entity);
    }

    @Override
    public boolean truncatesByDropping() {
        return true;
    }

    @Override
    public void create(String table, int rows) {
        database.createWithPostImages(table);
        database.insert(
                table,
                IntStream.rangeClosed(1, rows)
                        .mapToObj(DocumentSource::document)
                        .toArray(String[]::new));
    }

    @Override
    public void insert(String table, int id) {
        database.insert(table, document(id));
    }

    @Override
    public void increment(String table, int id) {
        database.update(table, "" + id, "{$inc: {n: 1}}");
    }

    @Override
    public void delete(String table, int id) {
        database.delete(table, "" + id);
    }

    /** An {@code _id} cannot change. */
    @Override
    public void changeKey(String table, int id, int newId) {
        delete(table, id);
        insert(table, newId);
    }

    @Override
    public void truncate(String table) {
        database.collection(table).drop();
        database.createWithPostImages(table);
    }

    @Override
    public void loseLog() {
        database.server().rollOplog();
    }

    @Override
    public String queryFor(String table) {
        return "{aggregate: '%s', pipeline: [{$replaceWith: {id: '$_id', n: '$n'}}], cursor: {batchSize: 10000}}"
                .formatted(table);
    }

    private static String document(int id) {
        return "{_id: " + id + ", n: 0}";
    }
}
