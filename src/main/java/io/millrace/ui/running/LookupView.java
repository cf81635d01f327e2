package io.millrace.ui.running;

import io.millrace.model.problem.Problem;
import io.millrace.model.status.StoredValue;
import io.millrace.service.inspect.RowLookup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A look-up, with its verdicts in words. */
public record LookupView(List<RowLookup.Cell> row, List<OnTarget> targets) {
    public static LookupView of(RowLookup lookup) {
        return new LookupView(
                lookup.row(),
                lookup.targets().stream()
                        .map(target -> new OnTarget(
                                AgentLabel.of(target.target()),
                                target.filteredOut(),
                                target.holdings().stream().map(Place::of).toList(),
                                target.problem()))
                        .toList());
    }

    public record OnTarget(
            String name,
            boolean filteredOut,
            List<Place> places,
            @Nullable Problem problem) {}

    public record Place(StoredValue holding, String label, String tone) {
        static Place of(StoredValue holding) {
            return switch (holding.verdict()) {
                case SAME -> new Place(holding, "Matches", "ok");
                case DIFFERENT -> new Place(holding, "Differs", "bad");
                case MISSING -> new Place(holding, "Missing in Redis", "bad");
                case LEFT_OVER -> new Place(holding, "Should not be in Redis", "bad");
                case ABSENT -> new Place(holding, "Rightly absent", "ok");
                case WRONG_TYPE -> new Place(holding, "Another type of key", "bad");
                case NEWEST_ENTRY -> new Place(holding, "Newest entry", "neutral");
                case NO_RECENT_ENTRY -> new Place(holding, "No recent entry", "neutral");
            };
        }

        /** Whether there is something to put beside what Redis has. */
        public boolean differs() {
            return holding.values().stream().anyMatch(StoredValue.Value::differs);
        }
    }
}
