package io.millrace.redis.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.Problem;
import io.millrace.redis.Batch;
import io.millrace.redis.connection.Read;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyConflict;
import io.millrace.redis.format.Structure;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the parts that have rows which share a look-up. A key conflict is reported only from the second check that sees
 * it, since rows may share a look-up briefly when a transaction spans batches or changes are replayed.
 */
final class KeyConflictWatch {
    private final SessionContext context;

    /** The parts to look at next, which have written since the last check or had a conflict then. */
    private final Set<String> due;

    private Map<String, Problem> seen = Map.of();
    private Map<String, Problem> lasting = Map.of();

    KeyConflictWatch(SessionContext context) {
        this.context = context;
        due = new HashSet<>(context.withLookUps());
    }

    void sent(Batch batch) {
        batch.fallback().keySet().stream()
                .filter(context.withLookUps()::contains)
                .forEach(due::add);
    }

    void check() {
        InternalKeys internalKeys = new InternalKeys(context.key());
        Map<String, Problem> found = new HashMap<>();
        Map<String, String> cursors = new HashMap<>();
        due.forEach(id -> cursors.put(id, Read.Page.FIRST));
        while (!cursors.isEmpty()) {
            List<String> ids = List.copyOf(cursors.keySet());
            List<Read.Result<Read.Page>> pages = context.servers()
                    .read(cursors.entrySet().stream()
                            .map(cursor -> Read.members(
                                    Structure.FIELD,
                                    internalKeys.keyConflicts(cursor.getKey()).getBytes(UTF_8),
                                    cursor.getValue(),
                                    1))
                            .toList());
            cursors.clear();
            for (int i = 0; i < ids.size(); i++) {
                // An account that may not scan gets no page. The preflight has told it which commands it lacks.
                Read.Page page = pages.get(i).value().orElse(Read.Page.EMPTY);
                if (!page.members().isEmpty()) {
                    found.put(ids.get(i), KeyConflict.problem(page.members().get(0)));
                } else if (!page.isLast()) {
                    cursors.put(ids.get(i), page.cursor());
                }
            }
        }
        due.retainAll(found.keySet());
        lasting = new HashMap<>(found);
        lasting.keySet().retainAll(seen.keySet());
        seen = found;
    }

    Map<String, Problem> keyConflicts() {
        return lasting;
    }
}
