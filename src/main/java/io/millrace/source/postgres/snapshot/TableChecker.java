package io.millrace.source.postgres.snapshot;

import io.millrace.change.TableName;
import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.connection.PolledCatalog;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.ServerException;
import io.millrace.source.postgres.connection.SqlState;
import io.millrace.source.postgres.log.Truncates;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares tables with their baselines. */
public final class TableChecker {
    private final PolledCatalog<List<TableName>, Map<TableName, Seen>> catalog;
    private final String publicationName;
    private final PartitionAudit partitions;

    public TableChecker(Server server, String publicationName, Truncates truncates) {
        catalog = new PolledCatalog<>(
                server, (session, names) -> see(FrozenCatalog.read(session, names, publicationName)));
        this.publicationName = publicationName;
        partitions = new PartitionAudit(server, truncates);
    }

    public List<TableCheck> check(List<Baseline> baselines) {
        if (baselines.isEmpty()) {
            return List.of();
        }
        List<TableName> names = baselines.stream().map(Baseline::table).toList();
        Map<TableName, Seen> now = catalog.answer(names);
        return baselines.stream()
                .map(baseline -> check(baseline, now.get(baseline.table())))
                .toList();
    }

    private static Map<TableName, Seen> see(FrozenCatalog catalog) {
        Map<TableName, Seen> seen = new HashMap<>();
        catalog.tables().forEach((name, table) -> {
            TableState state = catalog.state(table);
            seen.put(name, new Seen(table, state, new Baseline(name, state.text())));
        });
        return seen;
    }

    private TableCheck check(Baseline baseline, @Nullable Seen now) {
        if (now == null) {
            return new TableCheck.Gone(Description.missing(baseline.table()));
        }
        Description table = now.table();
        TableState state = now.state();
        Baseline current = now.baseline();
        Optional<TableState> earlier = current.equals(baseline) ? Optional.of(state) : TableState.parse(baseline);
        Optional<String> gap;
        try {
            gap = earlier.isEmpty()
                    ? Optional.of("was copied by another version of Millrace")
                    : gap(table, earlier.get(), state);
        } catch (ServerException failure) {
            if (!failure.is(SqlState.LOCK_TIMEOUT)) {
                throw failure;
            }
            // One locked partition must not hold up the other tables. With its old baseline, the next look asks again.
            return new TableCheck.Intact(table.table(), baseline, Set.of());
        }
        if (gap.isPresent()) {
            return new TableCheck.ChangesMissed(baseline.table() + " " + gap.get() + ".");
        }
        return new TableCheck.Intact(table.table(), current, state.rewrittenSince(earlier.orElseThrow()));
    }

    private Optional<String> gap(Description table, TableState earlier, TableState state) {
        if (state.oid() != earlier.oid()) {
            return Optional.of("was dropped and made again");
        }
        if (state.published().isEmpty() || !state.published().equals(earlier.published())) {
            return Optional.of("may not have been fully published all the time: the publication " + publicationName
                    + " was changed");
        }
        if (state.nameVersion() != earlier.nameVersion()) {
            return Optional.of("had another name or schema for a while, or has a new owner");
        }
        return table.relation().isPartitioned() ? partitions.gap(table.relation(), earlier, state) : Optional.empty();
    }

    /** Worked out once for each reading of the catalogue, not for each poll. */
    private record Seen(Description table, TableState state, Baseline baseline) {}
}
