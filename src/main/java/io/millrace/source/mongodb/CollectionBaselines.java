package io.millrace.source.mongodb;

import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which collection was copied, and at which cluster time. */
final class CollectionBaselines {
    private static final String FORMAT = "1";

    private CollectionBaselines() {}

    static Baseline baseline(CollectionInfo collection, long time) {
        return new Baseline(collection.name(), FORMAT + " " + collection.uuid() + " " + time);
    }

    static TableCheck compare(Baseline baseline, @Nullable CollectionInfo now, Arrivals arrivals) {
        if (now == null) {
            return new TableCheck.Gone(MongoCatalog.missing(baseline.table()));
        }
        String[] parts = baseline.text().split(" ", -1);
        if (!parts[0].equals(FORMAT)) {
            return new TableCheck.ChangesMissed(now.name() + " was copied by another version of Millrace.");
        }
        long copied = Long.parseLong(parts[2]);
        long arrived = arrivals.last(now.name().name());
        boolean same = parts[1].equals(now.uuid());
        if (!same || arrived > copied) {
            // The log goes by names, so it has had every write to whichever collection had this one.
            return TableCheck.ChangesMissed.withoutWrites(
                    same
                            ? "For a while " + now.name() + " had another name."
                            : "Another collection has taken the name " + now.name() + ".",
                    new TableCheck.Intact(now.table(), baseline(now, Math.max(copied, arrived)), Set.of()));
        }
        return new TableCheck.Intact(now.table(), baseline, Set.of());
    }
}
