package io.millrace.ui.running;

import io.millrace.model.problem.Problem;
import io.millrace.model.status.StoredValue;
import io.millrace.service.inspect.RowLookup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The result of a row look-up, with a label for each verdict. */
public record LookupView(List<RowLookup.Cell> row, List<OnTarget> targets) {
    public static LookupView of(RowLookup lookup) {
        return new LookupView(
                lookup.row(),
                lookup.targets().stream()
                        .map(target -> new OnTarget(
                                target.target().label(),
                                target.filteredOut(),
                                target.storedValues().stream().map(Place::of).toList(),
                                target.problem()))
                        .toList());
    }

    public record OnTarget(
            String name,
            boolean filteredOut,
            List<Place> places,
            @Nullable Problem problem) {}

    public record Place(StoredValue stored, String label, String tone) {
        static Place of(StoredValue stored) {
            return switch (stored.verdict()) {
                case SAME -> new Place(stored, "Matches", "ok");
                case DIFFERENT -> new Place(stored, "Differs", "bad");
                case MISSING -> new Place(stored, "Missing in Redis", "bad");
                case LEFT_OVER -> new Place(stored, "Should not be in Redis", "bad");
                case ABSENT -> new Place(stored, "Rightly absent", "ok");
                case WRONG_TYPE -> new Place(stored, "Another type of key", "bad");
                case NEWEST_ENTRY -> new Place(stored, "Newest entry", "neutral");
                case NO_RECENT_ENTRY -> new Place(stored, "No recent entry", "neutral");
            };
        }

        /** Returns whether the page must show the expected values beside those in Redis. */
        public boolean differs() {
            return stored.values().stream().anyMatch(StoredValue.Value::differs);
        }
    }
}
