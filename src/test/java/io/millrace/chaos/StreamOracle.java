package io.millrace.chaos;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Judges one table's stream, a round at a time. From each marker on, a stream must hold the table as it was between two
 * transactions, and then every later change once and in order. Only the next marker may break that off. After an
 * interruption, the table may come as a {@link ResumedCopy}.
 */
final class StreamOracle {
    private final Set<Changes.Identity> committed = new HashSet<>();
    private final Map<String, Row> consumer = new HashMap<>();
    /** What the consumer should have: the latest copy and the writes since, but not what DDL did to the rows after it. */
    private Map<String, Row> told = new HashMap<>();

    private Map<String, Row> table = Map.of();
    private boolean firstRound = true;

    /**
     * Why a round's entries may hold copies.
     *
     * @param called whether the first start, a redo or an empty Redis called for one
     * @param interruptions how often that copy could have been made to start over
     */
    record Excuse(boolean called, long interruptions) {
        static final Excuse NONE = new Excuse(false, 0);
    }

    /** Takes what was committed and what was appended since the last round, when Redis is level with the source. */
    List<Flaw> judge(List<Event> history, List<Entry> entries, Excuse excuse) {
        history.forEach(event -> committed.add(Changes.Identity.of(event)));
        Cuts cuts = new Cuts(table, history);
        List<Part> parts = Part.split(entries, firstRound);
        List<Flaw> flaws = new ArrayList<>();
        int reached = 0;
        int finishedInVain = 0;
        for (int i = 0; i < parts.size(); i++) {
            Part part = parts.get(i);
            boolean last = i == parts.size() - 1;
            Changes verdict = judge(part, cuts, reached, last);
            List<Entry> afterCopy = part.changes();
            if (!verdict.flaws().isEmpty() && part.isCopy() && excuse.interruptions() > 0) {
                Optional<ResumedCopy.Ending> resumed = new ResumedCopy(cuts, reached)
                        .read(
                                part.entries(),
                                !last,
                                (cut, changes) -> changesFrom(cut, changes, cuts, last)
                                        .flaws()
                                        .isEmpty());
                if (resumed.isPresent()) {
                    afterCopy = resumed.get().changes();
                    verdict = goOnFrom(
                            resumed.get().cut(), cuts.rowsAt(resumed.get().cut()), afterCopy, cuts, last);
                }
            }
            flaws.addAll(verdict.flaws());
            reached = verdict.reached();
            finishedInVain += part.isCopy() && !last && !afterCopy.isEmpty() ? 1 : 0;
        }
        flaws.addAll(0, unexplained(parts.stream().filter(Part::isCopy).count(), finishedInVain, excuse));
        firstRound = false;
        table = cuts.rowsAt(history.size());
        entries.forEach(entry -> entry.applyTo(consumer));
        // Entries that are each right may still leave a consumer without a large value.
        return flaws.isEmpty() ? Flaw.in("a consumer", Flaw.between(told, consumer)) : flaws;
    }

    private Changes judge(Part part, Cuts cuts, int earliest, boolean last) {
        if (!part.isCopy()) {
            tell(cuts.history());
            return changesFrom(0, part.changes(), cuts, last);
        }
        List<Flaw> flaws = new ArrayList<>();
        Map<String, Row> copy = new HashMap<>();
        for (Entry entry : part.copied()) {
            if (copy.put(entry.id(), entry.row()) != null) {
                flaws.add(new Flaw(Flaw.Kind.REPEATED, "" + entry));
            }
        }
        boolean whole = last || !part.changes().isEmpty();
        // A table may look the same at several cuts. The changes that follow tell which one it was.
        int cut = cuts.closestTo(copy, whole, earliest).stream()
                .min(Comparator.comparing(candidate -> whole
                        ? changesFrom(candidate, part.changes(), cuts, last)
                                .flaws()
                                .size()
                        : 0))
                .orElseThrow();
        Map<String, Row> rows = cuts.rowsAt(cut);
        if (!whole) {
            rows.keySet().retainAll(copy.keySet());
        }
        flaws.addAll(Flaw.in("a copy", Flaw.between(rows, copy)));
        Changes changes = goOnFrom(cut, rows, part.changes(), cuts, last);
        flaws.addAll(changes.flaws());
        return new Changes(flaws, changes.reached());
    }

    /** Judges the changes after a copy that gave the consumer those rows. */
    private Changes goOnFrom(int cut, Map<String, Row> rows, List<Entry> entries, Cuts cuts, boolean last) {
        told = rows;
        tell(cuts.history().subList(cut, cuts.history().size()));
        Changes changes = changesFrom(cut, entries, cuts, last);
        return new Changes(changes.flaws(), cut + changes.reached());
    }

    private void tell(List<Event> events) {
        events.stream().filter(event -> event.kind() != Event.Kind.REWRITE).forEach(event -> event.applyTo(told));
    }

    private Changes changesFrom(int cut, List<Entry> entries, Cuts cuts, boolean last) {
        List<Event> history = cuts.history();
        return Changes.compare(entries, history.subList(cut, history.size()), last, committed);
    }

    /** A copy that changes have followed was finished, so no interruption explains another after it. */
    private static List<Flaw> unexplained(long copies, int finishedInVain, Excuse excuse) {
        boolean explained = excuse.called() ? finishedInVain == 0 && copies <= 1 + excuse.interruptions() : copies == 0;
        return explained
                ? List.of()
                : List.of(new Flaw(
                        Flaw.Kind.UNEXPLAINED,
                        copies + " copies, " + finishedInVain + " finished in vain, for " + excuse));
    }

    /** The entries between two markers. A round's first part goes on from the round before. */
    private record Part(boolean isCopy, List<Entry> copied, List<Entry> changes) {
        Part(boolean isCopy) {
            this(isCopy, new ArrayList<>(), new ArrayList<>());
        }

        List<Entry> entries() {
            return Stream.concat(copied.stream(), changes.stream()).toList();
        }

        /** @param firstRound whether the entries begin with the first copy, which has no marker */
        static List<Part> split(List<Entry> entries, boolean firstRound) {
            List<Part> parts = new ArrayList<>(List.of(new Part(firstRound)));
            for (Entry entry : entries) {
                Part part = parts.get(parts.size() - 1);
                if (entry.isMarker()) {
                    parts.add(new Part(true));
                } else if (entry.snapshot() && part.isCopy() && part.changes().isEmpty()) {
                    part.copied().add(entry);
                } else {
                    part.changes().add(entry);
                }
            }
            return parts;
        }
    }
}
