package io.millrace.source.mongodb;

import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which collection was copied, and at which cluster time. */
final class Copied {
    private static final String FORMAT = "1";

    private Copied() {}

    static Baseline baseline(CollectionInfo collection, long time) {
        return new Baseline(collection.name(), FORMAT + " " + collection.uuid() + " " + time);
    }

    static TableCheck compare(Baseline baseline, @Nullable CollectionInfo now, Arrivals arrivals) {
        if (now == null) {
            return new TableCheck.Gone(MongoCatalog.missing(baseline.table()));
        }
        String[] parts = baseline.text().split(" ", -1);
        if (!parts[0].equals(FORMAT) || !parts[1].equals(now.uuid())) {
            return new TableCheck.ChangesMissed("Another collection has taken the name " + now.name() + ".");
        }
        if (arrivals.cameAfter(now.name().name(), Long.parseLong(parts[2]))) {
            return new TableCheck.ChangesMissed("For a while " + now.name() + " had another name.");
        }
        return new TableCheck.Intact(now.table(), baseline, Set.of());
    }
}
