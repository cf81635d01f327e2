package io.millrace.source.postgres.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.postgres.PostgresFixture;
import io.millrace.source.postgres.connection.ServerEncoding;
import io.millrace.source.postgres.value.CellReader;
import io.millrace.source.postgres.value.PgType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;

/** Random transactions, written as the protocol's documentation says, read from a random position with random columns. */
class PgOutputTest {
    private static final int FIELDS = 5;
    private static final int TABLE = 0xfffffff0;
    private static final String NULL = "<null>";
    private static final String UNCHANGED = "<unchanged>";

    private final List<ByteBuffer> messages = new ArrayList<>();
    private final List<Expected> changes = new ArrayList<>();
    private Random random;
    private List<Integer> wanted;

    @RepeatedTest(30)
    void aReaderGetsExactlyTheChangesAfterItsPosition(RepetitionInfo seed) {
        random = new Random(seed.getCurrentRepetition());
        int always = random.nextInt(FIELDS);
        wanted = IntStream.range(0, FIELDS)
                .filter(i -> i == always || random.nextBoolean())
                .boxed()
                .toList();
        relation();
        for (long commit = 100; commit <= 3000; commit += 100) {
            transaction(commit);
        }
        int skipped = random.nextInt(changes.size());
        Position start = changes.get(skipped).position();
        PgOutput decoder = new PgOutput(
                start,
                (relation, first) -> later -> layout(relation),
                new CellReader(ServerEncoding.UTF8, RowLimit.ofHeap()),
                (message, reader) -> message,
                new ObservedTables(new PostgresFixture.Memory()));
        Interest interest = table -> wanted.stream().map(table.columns()::get).toList();

        List<Expected> read = new ArrayList<>();
        List<Position> positions = new ArrayList<>(List.of(start));
        for (ByteBuffer message : messages) {
            note(decoder.decode(message.flip(), interest), read);
            while (decoder.hasTruncate()) {
                note(decoder.nextTruncate(interest), read);
            }
            // A keepalive never moves the position out of a transaction, nor backwards.
            decoder.advanceTo(decoder.isInTransaction() ? 9999 : 1);
            positions.add(decoder.position());
        }

        assertThat(read).isEqualTo(changes.subList(skipped + 1, changes.size()));
        assertThat(positions).isSorted().endsWith(new Position(1, 3050, 0));
    }

    private void relation() {
        ByteBuffer message =
                message('R').putInt(TABLE).put("public\0t\0d".getBytes(UTF_8)).putChar((char) FIELDS);
        for (int i = 0; i < FIELDS; i++) {
            message.put((byte) 0)
                    .put(("é" + i + "\0").getBytes(UTF_8))
                    .putInt(25)
                    .putInt(-1);
        }
    }

    private void transaction(long commit) {
        message('B').putLong(commit).putLong(0).putInt(random.nextInt());
        int ordinal = 0;
        for (int left = random.nextInt(6); left > 0; left--) {
            Operation operation = List.of(Operation.values()).get(random.nextInt(4));
            ByteBuffer message = message(operation.name().charAt(0));
            List<String> before = List.of();
            List<String> after = List.of();
            if (operation == Operation.TRUNCATE) {
                message.putInt(2).put((byte) 0).putInt(TABLE);
                changes.add(new Expected(operation, new Position(1, commit, ++ordinal), before, after));
            }
            message.putInt(TABLE);
            if (operation == Operation.DELETE || (operation == Operation.UPDATE && random.nextBoolean())) {
                before = tuple(message, random.nextBoolean() ? 'K' : 'O', List.of());
            }
            if (operation == Operation.INSERT || operation == Operation.UPDATE) {
                after = tuple(message, 'N', before);
            }
            changes.add(new Expected(operation, new Position(1, commit, ++ordinal), before, after));
            if (random.nextInt(9) == 0) {
                relation();
            }
        }
        message('C').put((byte) 0).putLong(commit).putLong(commit + 50).putLong(0);
    }

    private List<String> tuple(ByteBuffer message, char part, List<String> old) {
        message.put((byte) part).putChar((char) FIELDS);
        List<String> cells = new ArrayList<>();
        for (int field = 0; field < FIELDS; field++) {
            char kind = "ttnu".charAt(random.nextInt(4));
            message.put((byte) kind);
            String cell = kind == 'n' && part != 'K' ? NULL : UNCHANGED;
            if (kind == 't') {
                cell = "tnué".repeat(random.nextInt(3));
                message.putInt(cell.getBytes(UTF_8).length).put(cell.getBytes(UTF_8));
            }
            if (wanted.contains(field)) {
                boolean filled =
                        kind == 'u' && !old.isEmpty() && !old.get(cells.size()).equals(NULL);
                cells.add(filled ? old.get(cells.size()) : cell);
            }
        }
        return cells;
    }

    private ByteBuffer message(char type) {
        ByteBuffer message = ByteBuffer.allocate(256).put((byte) type);
        messages.add(message);
        return message;
    }

    private static TupleLayout layout(RelationMessage relation) {
        List<TupleLayout.Cell> cells = IntStream.range(0, FIELDS)
                .mapToObj(i -> new TupleLayout.Cell(
                        new Column(i + 1, relation.fields().get(i).name(), DataType.STRING, "text", true),
                        PgType.UNKNOWN,
                        i))
                .toList();
        return new TupleLayout(relation.name(), relation.oid(), cells, true, List.of());
    }

    private static void note(Change change, List<Expected> read) {
        if (change != null) {
            read.add(
                    new Expected(change.operation(), change.position(), cells(change.before()), cells(change.after())));
        }
    }

    private static List<String> cells(Row row) {
        return IntStream.range(0, row.size())
                .mapToObj(cell -> row.isNull(cell) ? NULL : row.isUnchanged(cell) ? UNCHANGED : row.text(cell))
                .toList();
    }

    private record Expected(Operation operation, Position position, List<String> before, List<String> after) {}
}
