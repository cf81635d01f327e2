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
    private final PositionTracker tracker = new PositionTracker(at(100, 0));
    private final List<Change> released = new ArrayList<>();

    @Test
    void aTransactionEndsOnlyOnceTheStreamIsCaughtUpToItsTime() {
        collect(tracker.caughtUpTo(99));
        assertThat(tracker.position()).isEqualTo(at(100, 0));
        changeAt(100);
        collect(tracker.caughtUpTo(99));
        assertThat(released).isEmpty();
        collect(tracker.caughtUpTo(100));
        assertThat(released).map(Change::position).containsExactly(at(100, 1));
        assertThat(tracker.position()).isEqualTo(at(101, 0));
    }

    @Test
    void aTransactionThatIsUnderWayIsResumedFromItsFirstEvent() {
        changeAt(105);
        changeAt(105);
        assertThat(tracker.position()).isEqualTo(at(105, 1));
        assertThat(tracker.betweenTransactions()).isEqualTo(at(105, 0));
    }

    @Test
    void aStreamThatNeverCatchesUpStillStandsBetweenTransactions() {
        changeAt(105);
        changeAt(106);
        assertThat(released).map(Change::position).containsExactly(at(105, 1));
        assertThat(tracker.position()).isEqualTo(at(106, 0));
        tracker.count(107);
        collect(tracker.hold(null));
        assertThat(released).hasSize(2);
        assertThat(tracker.position()).isEqualTo(at(107, 0));
    }

    private void changeAt(long time) {
        Change change = new Change(
                Operation.TRUNCATE,
                DocumentRows.schema(new TableName("shop", "c")),
                tracker.count(time),
                ClusterTime.transaction(time, 0),
                Row.NONE,
                Row.NONE);
        collect(tracker.hold(change));
    }

    private void collect(Change change) {
        if (change != null) {
            released.add(change);
        }
    }

    private static Position at(long time, long ordinal) {
        return new Position(1, time, ordinal);
    }
}
