package io.millrace.chaos;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiPredicate;

/**
 * Reads entries as a copy that was interrupted and went on. Such a copy has its rows in the order of their ids. Before
 * each row the stream has every change to the ids that it has passed, once and in order, up to a cut between two
 * transactions. That row is then the table's next one at that cut.
 */
final class ResumedCopy {
    private final Cuts cuts;
    private final List<Event> history;
    private final long[] eventIds;
    private final NavigableMap<Long, Row> start = new TreeMap<>();

    /** The cuts that fit the entries so far. A table may look the same at several. */
    private BitSet possible = new BitSet();

    private long bound = Long.MIN_VALUE;

    ResumedCopy(Cuts cuts, int earliest) {
        this.cuts = cuts;
        history = cuts.history();
        eventIds = history.stream()
                .mapToLong(event -> event.kind() == Event.Kind.TRUNCATE ? Long.MIN_VALUE : Long.parseLong(event.id()))
                .toArray();
        cuts.start().forEach((id, row) -> start.put(Long.valueOf(id), row));
        possible.set(earliest, history.size() + 1);
    }

    /**
     * @param cut the last cut of the copy
     * @param changes the entries after the copy; empty if it was broken off
     */
    record Ending(int cut, List<Entry> changes) {}

    /**
     * Returns nothing unless the entries are exactly such a copy, and the changes after it.
     *
     * @param mayBreakOff whether a new copy follows
     * @param follows says whether some entries are the changes from a cut on
     */
    Optional<Ending> read(List<Entry> entries, boolean mayBreakOff, BiPredicate<Integer, List<Entry>> follows) {
        int lastRow = entries.stream().map(Entry::snapshot).toList().lastIndexOf(true);
        if (lastRow < 0 || !entries.get(0).snapshot()) {
            return Optional.empty();
        }
        for (int i = 0; i < entries.size() && !possible.isEmpty(); i++) {
            if (entries.get(i).snapshot()) {
                takeRow(entries.get(i));
            } else {
                takeChange(entries.get(i));
            }
            passUnsentChanges();
            if (i >= lastRow) {
                List<Entry> rest = entries.subList(i + 1, entries.size());
                Optional<Ending> ending = cutsWith(Map.of(), Long.MAX_VALUE).stream()
                        .filter(cut -> follows.test(cut, rest))
                        .mapToObj(cut -> new Ending(cut, rest))
                        .findFirst();
                if (ending.isPresent()) {
                    return ending;
                }
            }
        }
        return mayBreakOff && !possible.isEmpty()
                ? Optional.of(new Ending(possible.nextSetBit(0), List.of()))
                : Optional.empty();
    }

    private void takeRow(Entry entry) {
        long id = Long.parseLong(entry.id());
        possible = id > bound ? cutsWith(Map.of(id, entry.row()), id) : new BitSet();
        bound = id;
    }

    private void takeChange(Entry entry) {
        BitSet next = new BitSet();
        possible.stream()
                .filter(at ->
                        at < history.size() && isOwed(at) && history.get(at).kind() != Event.Kind.TRUNCATE)
                .filter(at -> Changes.standsFor(entry, history.subList(at, history.size())))
                .forEach(at -> next.set(at + 1));
        possible = next;
    }

    private void passUnsentChanges() {
        for (int at = possible.nextSetBit(0); at >= 0 && at < history.size(); at = possible.nextSetBit(at + 1)) {
            if (!isOwed(at)) {
                possible.set(at + 1);
            }
        }
    }

    private boolean isOwed(int event) {
        return eventIds[event] <= bound && history.get(event).kind() != Event.Kind.REWRITE;
    }

    /** Returns the possible cuts at which the table has exactly those rows after the bound, up to that id. */
    private BitSet cutsWith(Map<Long, Row> expected, long lastId) {
        Map<Long, Row> rows = new HashMap<>(start.subMap(bound, false, lastId, true));
        BitSet found = new BitSet();
        for (int cut = 0; cut < possible.length(); cut++) {
            if (possible.get(cut) && cuts.isBetweenTransactions(cut) && rows.equals(expected)) {
                found.set(cut);
            }
            if (cut < history.size()) {
                Event event = history.get(cut);
                if (event.kind() == Event.Kind.TRUNCATE) {
                    rows.clear();
                } else if (event.kind() == Event.Kind.DELETE) {
                    rows.remove(eventIds[cut]);
                } else if (eventIds[cut] > bound && eventIds[cut] <= lastId) {
                    rows.put(eventIds[cut], event.after());
                }
            }
        }
        return found;
    }
}
