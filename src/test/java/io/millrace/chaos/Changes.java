package io.millrace.chaos;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * A run of change entries, held against the history from some point on.
 *
 * @param reached how many of the history's events the entries have passed
 */
record Changes(List<Flaw> flaws, int reached) {

    /** Names a change. Only deletes of one key, and truncates, look alike. */
    record Identity(Event.Kind kind, String id, String stamp) {
        static Identity of(Event event) {
            return new Identity(event.kind(), event.id(), event.after().get(Table.STAMP));
        }

        static Identity of(Entry entry) {
            return new Identity(entry.kind(), entry.id(), entry.row().get(Table.STAMP));
        }
    }

    /**
     * @param toTheEnd false if a new copy follows, which may break them off anywhere
     * @param committed every change that the table has ever had
     */
    static Changes compare(List<Entry> entries, List<Event> history, boolean toTheEnd, Set<Identity> committed) {
        Map<Identity, Deque<Integer>> awaited = new HashMap<>();
        for (int i = 0; i < history.size(); i++) {
            if (history.get(i).kind() != Event.Kind.REWRITE) {
                awaited.computeIfAbsent(Identity.of(history.get(i)), identity -> new ArrayDeque<>())
                        .add(i);
            }
        }
        List<Flaw> flaws = new ArrayList<>();
        int reached = 0;
        int previous = -1;
        for (Entry entry : entries) {
            Identity identity = Identity.of(entry);
            Integer index = awaited.getOrDefault(identity, new ArrayDeque<>()).poll();
            if (index == null) {
                flaws.add(new Flaw(committed.contains(identity) ? Flaw.Kind.REPEATED : Flaw.Kind.STALE, "" + entry));
                continue;
            }
            if (index < previous) {
                flaws.add(new Flaw(Flaw.Kind.REORDERED, entry + " comes after " + history.get(previous)));
            }
            if (!tells(entry, history.subList(index, history.size()))) {
                flaws.add(new Flaw(Flaw.Kind.STALE, entry + " stands for " + history.get(index)));
            }
            previous = index;
            reached = Math.max(reached, index + 1);
        }
        TreeSet<Integer> missing = new TreeSet<>();
        awaited.values().forEach(missing::addAll);
        missing.headSet(toTheEnd ? history.size() : reached)
                .forEach(index -> flaws.add(new Flaw(Flaw.Kind.LOST, "" + history.get(index))));
        return new Changes(flaws, reached);
    }

    /** Whether the entry is the first of these events. */
    static boolean standsFor(Entry entry, List<Event> fromThenOn) {
        return Identity.of(entry).equals(Identity.of(fromThenOn.get(0))) && tells(entry, fromThenOn);
    }

    /** Whether the entry has the values of the first of these events. */
    private static boolean tells(Entry entry, List<Event> fromThenOn) {
        Event event = fromThenOn.get(0);
        if (event.kind() == Event.Kind.DELETE) {
            return entry.row().id().equals(event.id());
        }
        Set<String> columns = new HashSet<>(entry.row().values().keySet());
        columns.addAll(entry.unchanged());
        return columns.equals(event.after().values().keySet())
                && columns.stream().allMatch(column -> tells(entry, column, fromThenOn));
    }

    private static boolean tells(Entry entry, String column, List<Event> fromThenOn) {
        Event event = fromThenOn.get(0);
        if (entry.unchanged().contains(column)) {
            return event.keepsLargeValue(column);
        }
        // Under a new key, a large value that the log left out is read from the source, where it may be newer.
        boolean readLater = event.kind() == Event.Kind.INSERT && event.keepsLargeValue(column);
        return (readLater ? fromThenOn : List.of(event))
                .stream()
                        .anyMatch(later -> later.id().equals(event.id())
                                && later.after().get(column).equals(entry.row().get(column)));
    }
}
