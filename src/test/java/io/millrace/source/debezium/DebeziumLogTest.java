package io.millrace.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.Patience;
import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.problem.Problem;
import io.millrace.source.ChangeLog;
import io.millrace.source.SourceMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.junit.jupiter.api.Test;

/** The real engine, with a connector whose log is the numbers from 1 to 100 and which then fails. */
class DebeziumLogTest {
    private static final int LAST = 100;
    private static final TableSchema TABLE = new TableSchema(new TableName("shop", "numbers"), 1, List.of());
    private static final ChangeLog.Interest ALL = TableSchema::columns;

    private final Memory memory = new Memory();

    @Test
    void aRestartRepeatsNothingAndSkipsNothing() {
        Position read;
        try (ChangeLog log = new DebeziumLog(new Numbers(0), memory, null)) {
            assertThat(take(log, 3)).containsExactly(1L, 2L, 3L);
            log.confirm(log.position());
            take(log, 2);
            read = log.position();
        }
        try (ChangeLog log = new DebeziumLog(new Numbers(3), memory, read)) {
            assertThat(log.start()).isEqualTo(read);
            assertThat(take(log, 2)).containsExactly(6L, 7L);
        }
    }

    @Test
    void whatWasReadButNotConfirmedComesAgainAfterTheJournalIsLost() {
        try (ChangeLog log = new DebeziumLog(new Numbers(0), memory, null)) {
            take(log, 3);
            Position delivered = log.position();
            log.confirm(delivered);
            take(log, 2);
            log.confirm(delivered);
        }
        try (ChangeLog log = new DebeziumLog(new Numbers(0), memory, null)) {
            assertThat(take(log, 1)).containsExactly(4L);
        }
    }

    @Test
    void aLogThatHasRolledOverStartsAHigherHistory() {
        Position read;
        try (ChangeLog log = new DebeziumLog(new Numbers(0), memory, null)) {
            take(log, 3);
            read = log.position();
        }
        try (ChangeLog log = new DebeziumLog(new Numbers(50), memory, read)) {
            assertThat(log.start().history()).isEqualTo(read.history() + 1);
            assertThat(take(log, 1)).containsExactly(51L);
        }
    }

    @Test
    void aFailureComesAfterTheRecordsBeforeItAndInTheDialectsWords() {
        try (ChangeLog log = new DebeziumLog(new Numbers(0), memory, null)) {
            assertThat(take(log, LAST)).hasSize(LAST);
            assertThatThrownBy(() -> take(log, 1))
                    .hasMessage("The numbers ran out. Wait.")
                    .hasNoCause();
        }
    }

    private static List<Long> take(ChangeLog log, int count) {
        List<Long> numbers = new ArrayList<>();
        Patience.await().until(() -> {
            for (Change change; numbers.size() < count && (change = log.next(ALL, true)) != null; ) {
                numbers.add(change.position().commit());
            }
            return numbers.size() == count;
        });
        return numbers;
    }

    private static final class Memory implements SourceMemory {
        private String text;

        @Override
        public Optional<String> recall() {
            return Optional.ofNullable(text);
        }

        @Override
        public void remember(String next) {
            text = next;
        }
    }

    /** @param forgotten the server has only the numbers above this */
    private record Numbers(long forgotten) implements Dialect {
        static Bookmark after(int history, long number) {
            return new Bookmark(new Position(history, number + 1, 0), Long.toString(number));
        }

        @Override
        public Bookmark end(int history) {
            return after(history, forgotten);
        }

        @Override
        public boolean continues(Bookmark from, Position read) {
            return Long.parseLong(from.token()) >= forgotten;
        }

        @Override
        public Map<String, String> properties() {
            return Map.of("connector.class", Counter.class.getName());
        }

        @Override
        public Map<String, ?> offset(Bookmark from) {
            return Map.of("number", Long.parseLong(from.token()));
        }

        @Override
        public Problem describe(Throwable failure) {
            return new Problem(Problem.Code.SOURCE_ERROR, "The numbers ran out.", "Wait.");
        }

        @Override
        public Decoder decoder(Bookmark from) {
            return new Decoder() {
                private Bookmark bookmark = from;

                @Override
                public void decode(SourceRecord record, ChangeLog.Interest interest, Consumer<Change> changes) {
                    long number = (Long) record.value();
                    Position at = new Position(from.position().history(), number, 1);
                    changes.accept(new Change(Operation.INSERT, TABLE, at, new Transaction("", 0), Row.NONE, Row.NONE));
                    bookmark = after(at.history(), number);
                }

                @Override
                public Position position() {
                    return bookmark.position();
                }

                @Override
                public Bookmark bookmark() {
                    return bookmark;
                }

                @Override
                public long levelAtMillis() {
                    return 0;
                }
            };
        }
    }

    public static final class Counter extends SourceConnector {
        private Map<String, String> properties;

        @Override
        public void start(Map<String, String> given) {
            properties = given;
        }

        @Override
        public Class<? extends Task> taskClass() {
            return Counting.class;
        }

        @Override
        public List<Map<String, String>> taskConfigs(int maxTasks) {
            return List.of(properties);
        }

        @Override
        public void stop() {}

        @Override
        public ConfigDef config() {
            return new ConfigDef();
        }

        @Override
        public String version() {
            return "1";
        }
    }

    public static final class Counting extends SourceTask {
        private static final Map<String, String> PARTITION = Map.of("server", "numbers");

        private long number;

        @Override
        public void start(Map<String, String> properties) {
            number = (Long) context.offsetStorageReader().offset(PARTITION).get("number");
        }

        @Override
        public List<SourceRecord> poll() {
            if (++number > LAST) {
                throw new IllegalStateException("Words of the connector");
            }
            return List.of(
                    new SourceRecord(PARTITION, Map.of("number", number), "numbers", Schema.INT64_SCHEMA, number));
        }

        @Override
        public void stop() {}

        @Override
        public String version() {
            return "1";
        }
    }
}
