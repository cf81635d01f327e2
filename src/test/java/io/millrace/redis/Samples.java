package io.millrace.redis;

import io.millrace.fixture.RedisServer;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Settings;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Rows, changes and destinations. Unless a test says otherwise the table is {@code (id int key, v text, n int)}. */
final class Samples {
    static final String UNCHANGED = "<unchanged>";
    static final RowShape SHAPE =
            shape(1, column("id", DataType.INT), column("v", DataType.STRING), column("n", DataType.INT));
    static final Transaction TRANSACTION = new Transaction("741", 1_700_000_000_000L);

    private static final TableSchema SCHEMA = new TableSchema(new TableName("public", "t"), 1, List.of());

    private Samples() {}

    static Column column(String name, DataType type) {
        return column(name, type, "other");
    }

    static Column column(String name, DataType type, String sourceType) {
        return new Column(Column.UNKNOWN_ID, name, type, sourceType, true);
    }

    /** The first columns are the key. */
    static RowShape shape(int keys, Column... columns) {
        List<RowShape.Field> fields = IntStream.range(0, columns.length)
                .mapToObj(cell -> new RowShape.Field(columns[cell].name(), columns[cell], cell))
                .toList();
        return new RowShape(fields, fields.subList(0, keys));
    }

    /** Writes the hashes {@code <name>:<key>}. Settings are {@code name=value}. */
    static Destination hashes(String name, String... settings) {
        return new Destination(
                name,
                name,
                AgentKind.REDIS,
                new KeyNaming("", "", name, "", ":"),
                settings(settings),
                List.of(),
                List.of("id"));
    }

    static Destination hashes(KeyNaming naming, String... settings) {
        return new Destination("t", "t", AgentKind.REDIS, naming, settings(settings));
    }

    /** Writes the stream {@code s:<name>}. */
    static Destination stream(String name, String... settings) {
        return new Destination(name, name, AgentKind.REDIS_STREAMS, KeyNaming.of("s", name), settings(settings));
    }

    static Settings settings(String... settings) {
        Map<String, String> texts = new HashMap<>();
        Arrays.stream(settings).map(pair -> pair.split("=", 2)).forEach(pair -> texts.put(pair[0], pair[1]));
        return new Settings(texts);
    }

    /** The same servers, with another account (empty for the default one) and other options. */
    static Credentials with(Credentials credentials, String user, String... options) {
        return new Credentials(
                "",
                credentials.hosts(),
                credentials.database(),
                user,
                user.isEmpty() ? Secret.NONE : new Secret(RedisServer.PASSWORD),
                credentials.tls(),
                settings(options));
    }

    static Row row(Object... cells) {
        Row.Builder row = new Row.Builder();
        for (Object cell : cells) {
            if (cell == null) {
                row.addNull();
            } else if (cell.equals(UNCHANGED)) {
                row.addUnchanged();
            } else {
                row.add(cell.toString());
            }
        }
        return row.build();
    }

    static Change insert(Object... cells) {
        return change(Operation.INSERT, Row.NONE, row(cells));
    }

    static Change[] inserts(int first, int last) {
        return IntStream.rangeClosed(first, last)
                .mapToObj(id -> insert(id, "v", 0))
                .toArray(Change[]::new);
    }

    static Change update(Row before, Row after) {
        return change(Operation.UPDATE, before, after);
    }

    static Change delete(int id) {
        return change(Operation.DELETE, row(id, UNCHANGED, UNCHANGED), Row.NONE);
    }

    static Change change(Operation operation, Row before, Row after) {
        return new Change(operation, SCHEMA, new Position(0, 16, 1), TRANSACTION, before, after);
    }

    /** Where the log stands after that many batches. */
    static Position at(long batches) {
        return new Position(0, batches, 0);
    }

    /** The parts of the entity {@code t}, whose pipeline has the variable {@code app}. */
    static Destination[] parts(Output.Builder... outputs) {
        return parts(hashes("t"), outputs);
    }

    static Destination[] parts(Destination route, Output.Builder... outputs) {
        return route.parts(Arrays.stream(outputs).map(Output.Builder::build).toList(), Map.of("app", "shop"))
                .toArray(Destination[]::new);
    }

    /** The same change, as the only one of that transaction. */
    static Change inCommit(long commit, Change change) {
        return new Change(
                change.operation(), SCHEMA, new Position(0, commit, 1), TRANSACTION, change.before(), change.after());
    }

    /** An update of which the log has no old values. */
    static Change set(Object... cells) {
        return update(Row.NONE, row(cells));
    }
}
