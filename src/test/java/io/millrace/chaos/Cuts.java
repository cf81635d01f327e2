package io.millrace.chaos;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds where in a table's history a copy was taken. A cut is a number of events, and lies between transactions. */
record Cuts(Map<String, Row> start, List<Event> history) {

    /**
     * The cuts at which the table differs least from the copy, in order.
     *
     * @param whole false if the copy may lack rows, because it was broken off
     */
    List<Integer> closestTo(Map<String, Row> copy, boolean whole, int earliest) {
        Map<String, Row> rows = new HashMap<>(start);
        Set<String> differing = new HashSet<>();
        Set<String> changed = new HashSet<>(copy.keySet());
        changed.addAll(rows.keySet());
        List<Integer> closest = new ArrayList<>();
        int least = Integer.MAX_VALUE;
        for (int cut = 0; cut <= history.size(); cut++) {
            if (cut >= earliest && isBetweenTransactions(cut)) {
                for (String id : changed) {
                    boolean agrees =
                            copy.containsKey(id) ? copy.get(id).equals(rows.get(id)) : !whole || !rows.containsKey(id);
                    if (agrees) {
                        differing.remove(id);
                    } else {
                        differing.add(id);
                    }
                }
                changed = new HashSet<>();
                if (differing.size() < least) {
                    least = differing.size();
                    closest.clear();
                }
                if (differing.size() == least) {
                    closest.add(cut);
                }
            }
            if (cut < history.size()) {
                Event event = history.get(cut);
                changed.addAll(event.kind() == Event.Kind.TRUNCATE ? rows.keySet() : Set.of(event.id()));
                event.applyTo(rows);
            }
        }
        return closest;
    }

    Map<String, Row> rowsAt(int cut) {
        Map<String, Row> rows = new HashMap<>(start);
        history.subList(0, cut).forEach(event -> event.applyTo(rows));
        return rows;
    }

    boolean isBetweenTransactions(int cut) {
        return cut == 0
                || cut == history.size()
                || history.get(cut - 1).transaction() != history.get(cut).transaction();
    }
}
