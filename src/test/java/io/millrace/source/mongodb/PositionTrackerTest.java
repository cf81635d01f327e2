package io.millrace.source.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PositionTrackerTest {
    private final PositionTracker progress = new PositionTracker(at(100, 0));
    private final List<Change> handedOn = new ArrayList<>();

    @Test
    void theEmptyReplyThatOpensAStreamDoesNotSkipTheEventsAtItsStart() {
        progress.dryAt(100, handedOn::add);
        assertThat(progress.position()).isEqualTo(at(100, 0));
        changeAt(100);
        progress.dryAt(100, handedOn::add);
        assertThat(handedOn).map(Change::position).containsExactly(at(100, 1));
        assertThat(progress.position()).isEqualTo(at(101, 0));
    }

    @Test
    void aTransactionThatIsUnderWayIsResumedFromItsFirstEvent() {
        changeAt(105);
        changeAt(105);
        assertThat(progress.position()).isEqualTo(at(105, 1));
        assertThat(progress.betweenTransactions()).isEqualTo(at(105, 0));
    }

    @Test
    void aStreamThatNeverRunsDryStillStandsBetweenTransactions() {
        changeAt(105);
        changeAt(106);
        assertThat(handedOn).map(Change::position).containsExactly(at(105, 1));
        assertThat(progress.position()).isEqualTo(at(106, 0));
        progress.event(107, handedOn::add);
        assertThat(handedOn).hasSize(2);
        assertThat(progress.position()).isEqualTo(at(107, 0));
    }

    private void changeAt(long time) {
        Change change = new Change(
                Operation.TRUNCATE,
                DocumentRows.schema(new TableName("shop", "c")),
                progress.event(time, handedOn::add),
                ClusterTime.transaction(time, 0),
                Row.NONE,
                Row.NONE);
        progress.hold(change, handedOn::add);
    }

    private static Position at(long time, long ordinal) {
        return new Position(1, time, ordinal);
    }
}
