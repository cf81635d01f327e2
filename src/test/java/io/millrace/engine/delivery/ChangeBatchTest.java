package io.millrace.engine.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChangeBatchTest {
    private static final TableSchema TABLE = new TableSchema(new TableName("public", "t"), 1, List.of());
    private static final Position START = at(1, 0);

    @Test
    void takesAllWhereAllFits() {
        assertChangeBatch(ChangeBatch.of(transactions("", 2, 3), START, at(9, 0), false, 5), 5, at(9, 0));
    }

    @Test
    void endsBeforeATransactionThatWouldNotFit() {
        assertChangeBatch(ChangeBatch.of(transactions("", 2, 4), START, at(9, 0), false, 5), 2, at(2, 0));
    }

    @Test
    void endsBetweenTransactionsWhenExactlyFull() {
        assertChangeBatch(ChangeBatch.of(transactions("", 5, 1), START, at(9, 0), false, 5), 5, at(2, 0));
    }

    @Test
    void splitsOnlyATransactionThatDoesNotFitAlone() {
        assertChangeBatch(ChangeBatch.of(transactions("", 6), START, at(9, 0), false, 5), 5, at(1, 5));
    }

    @Test
    void aTransactionThatHasNotArrivedInFullWaits() {
        assertChangeBatch(ChangeBatch.of(transactions("", 2), START, at(1, 2), false, 5), 0, START);
        assertChangeBatch(ChangeBatch.of(transactions("", 2, 1), START, at(2, 1), false, 5), 2, at(2, 0));
        assertChangeBatch(ChangeBatch.of(transactions("", 2), START, at(1, 2), true, 5), 2, at(1, 2));
    }

    @Test
    void largeRowsGoOneAtATime() {
        assertChangeBatch(
                ChangeBatch.of(transactions("x".repeat(ChangeBatch.MAX_BYTES), 2), START, at(9, 0), false, 5),
                1,
                at(1, 1));
    }

    private static void assertChangeBatch(ChangeBatch batch, int changes, Position end) {
        assertThat(batch.changes()).hasSize(changes);
        assertThat(batch.end()).isEqualTo(end);
    }

    private static List<Change> transactions(String value, int... sizes) {
        Row row = new Row.Builder().add(value).build();
        List<Change> changes = new ArrayList<>();
        for (int commit = 1; commit <= sizes.length; commit++) {
            for (int ordinal = 1; ordinal <= sizes[commit - 1]; ordinal++) {
                changes.add(new Change(
                        Operation.INSERT, TABLE, at(commit, ordinal), new Transaction("", 0), Row.NONE, row));
            }
        }
        return changes;
    }

    private static Position at(long commit, long ordinal) {
        return new Position(1, commit, ordinal);
    }
}
