package io.millrace.model.pipeline;

import com.google.common.collect.Sets;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Lineage;
import io.millrace.model.change.TableSchema;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What has become of a mapping's columns at the source, as of the last look at the table. Within one table a column is
 * recognised by its id. A table that was made again has new ids, so there it is recognised by the name that it last had.
 * Where columns have no ids, the table's {@link Lineage} tells which are excluded. Only if neither ids nor a lineage
 * connect the table to the last look are columns withheld on suspicion.
 *
 * @param tableId the table that these ids belong to
 * @param named for each name that the mapping uses, the column that last had it
 * @param excluded for each excluded name, every column that has ever had it
 * @param admitted the columns that a mapping with exclusions writes unless they are withheld; empty until a first look
 * @param withheld columns that may be an excluded one under another name
 * @param order all the table's columns at that look, for a mapping with exclusions
 * @param layouts what was kept out at each look, for a table with a lineage
 * @param trust which older changes a stream may deliver although they cannot be traced
 * @param written the names that a mapping with exclusions writes, for a table with a lineage
 */
public record ColumnTrace(
        long tableId,
        Map<String, Seen> named,
        Map<String, Set<Seen>> excluded,
        Set<Seen> admitted,
        Set<Seen> withheld,
        List<Column> order,
        KnownLayouts layouts,
        NameTrust trust,
        WrittenNames written) {

    /** This name marks a column that no longer exists. */
    private static final String DROPPED = "";

    /** This entry stands for an excluded column that is gone. It matches no column, and keeps the loss known. */
    private static final Seen LOST = new Seen(Column.UNKNOWN_ID, DROPPED);

    public ColumnTrace {
        layouts = Objects.requireNonNullElse(layouts, KnownLayouts.NONE);
        trust = Objects.requireNonNullElse(trust, NameTrust.NONE);
        written = Objects.requireNonNullElse(written, WrittenNames.NONE);
    }

    /** Returns the trace of excluded columns that are still as they were saved. */
    static ColumnTrace excluding(List<Column> columns, long tableId) {
        Map<String, Set<Seen>> excluded =
                columns.stream().collect(Collectors.toMap(Column::name, column -> Set.of(Seen.of(column))));
        return new ColumnTrace(
                tableId,
                Map.of(),
                excluded,
                Set.of(),
                Set.of(),
                List.of(),
                KnownLayouts.NONE,
                NameTrust.NONE,
                WrittenNames.NONE);
    }

    /** Returns only what has become of the names that the mapping uses. */
    ColumnTrace withoutExclusions() {
        return new ColumnTrace(
                tableId,
                named,
                Map.of(),
                Set.of(),
                Set.of(),
                List.of(),
                KnownLayouts.NONE,
                NameTrust.NONE,
                WrittenNames.NONE);
    }

    /** Returns a trace that trusts the names of an untraceable table, apart from those that are already withheld. */
    public ColumnTrace trustingNames() {
        return new ColumnTrace(tableId, named, excluded, admitted, withheld, List.of(), layouts, trust, written);
    }

    /**
     * Returns a trace that also knows an earlier schema, if the table's lineage leads back to it. Changes from before a
     * first exclusion need this, since no look recorded their layout.
     */
    public Optional<ColumnTrace> tracedBackTo(TableSchema earlier, TableSchema table) {
        Lineage then = lineageOf(earlier);
        List<Lineage.Step> steps = lineageOf(table).explainedSteps().stream()
                .filter(step -> !then.equals(Lineage.PENDING) && step.layout() == then.layout())
                .toList();
        if (steps.isEmpty()) {
            return Optional.empty();
        }
        ColumnTrace now = after(table);
        Map<String, Set<String>> covered = new HashMap<>();
        now.excluded.forEach((name, columns) -> covered.put(name, formerNames(namesIn(table, columns), steps)));
        KnownLayouts known = layouts.with(new KnownLayouts.Entry(then.layout(), covered, Set.of()));
        WrittenNames names = written.with(formerNames(now.written.holders().values(), steps));
        return Optional.of(new ColumnTrace(tableId, named, excluded, admitted, withheld, order, known, trust, names));
    }

    private static Set<String> formerNames(Collection<String> columns, List<Lineage.Step> steps) {
        return steps.stream()
                .flatMap(step -> columns.stream().map(step::nameOf))
                .filter(name -> !name.equals(Lineage.ABSENT))
                .collect(Collectors.toSet());
    }

    /**
     * Returns whether a change that cannot be traced to the present table may deliver those columns. It may if the
     * exclusions of its own time were traced, or if the user has answered a doubt since it was committed.
     */
    public boolean trusts(List<Column> columns, TableSchema table, long commitMillis) {
        return excluded.isEmpty()
                || commitMillis <= trust.untilMillis()
                || layouts.knows(lineageOf(table))
                || (trust.knows(table.sourceId()) && columns.stream().allMatch(column -> hasLastingId(column, table)));
    }

    /** Notes that a stream waits for the user, so that the next save counts as the answer. */
    public ColumnTrace requestingTrust() {
        return withTrust(trust.requesting());
    }

    /**
     * Takes over the trust of the trace that a save replaces, and the names that waiting changes may still have. Only a
     * save that answers a doubt grants more trust.
     */
    ColumnTrace savedOver(ColumnTrace earlier, TableSchema table, long nowMillis) {
        boolean answersDoubt = earlier.trust.requested() || !Collections.disjoint(earlier.admitted, earlier.withheld);
        NameTrust kept = earlier.trustAt(table);
        return withTrust(answersDoubt ? kept.grantedAt(nowMillis) : kept)
                .writing(earlier.written.holders().keySet());
    }

    private ColumnTrace withTrust(NameTrust next) {
        return new ColumnTrace(tableId, named, excluded, admitted, withheld, order, layouts, next, written);
    }

    /** Changes of a table that has been made again may still be on their way, so its excluded columns are remembered. */
    private NameTrust trustAt(TableSchema table) {
        return table.id() == tableId || tableId == TableSchema.NO_ID
                ? trust
                : trust.with(new NameTrust.FormerTable(
                        tableId,
                        excluded.values().stream()
                                .flatMap(Set::stream)
                                .filter(seen -> !seen.equals(LOST))
                                .map(Seen::id)
                                .collect(Collectors.toSet())));
    }

    /** A name means the column that has it now. Only while no column has it does it follow the one that was renamed. */
    public Optional<Column> find(String name, TableSchema table) {
        return table.column(name)
                .filter(column -> !Embed.isField(column))
                .or(() -> Optional.ofNullable(named.get(name)).flatMap(seen -> find(seen, table)));
    }

    /** Returns the column that a written name means on a table with a lineage, also after a rename. */
    public Optional<Column> findWritten(String name, TableSchema table) {
        return written.holderOf(name, table, lineageOf(table), order);
    }

    /** Returns whether the column is, or may be, one that a mapping with exclusions has written under some name. */
    public boolean continuesWritten(Column column, TableSchema table) {
        if (table.lineage() == null) {
            return false;
        }
        return isTraced(table)
                ? written.covers(column, lineageOf(table))
                : (written.contains(column.name()) && atLastLook(column).isPresent()) || mayBeRenamed(column, table);
    }

    /** Returns whether the column has appeared while a written one has vanished, and no lineage tells why. */
    private boolean mayBeRenamed(Column column, TableSchema table) {
        return !lineageOf(table).equals(Lineage.PENDING)
                && !layouts.knows(lineageOf(table))
                && atLastLook(column).isEmpty()
                && !written.contains(column.name())
                && order.stream()
                        .anyMatch(former -> written.contains(former.name())
                                && !excluded.containsKey(former.name())
                                && table.column(former.name()).isEmpty());
    }

    private WrittenNames writtenAfter(TableSchema table) {
        return written.after(table, lineageOf(table), order)
                .with(table.columns().stream()
                        .filter(column -> continuesWritten(column, table) && !isExcluded(column, table))
                        .map(Column::name)
                        .toList());
    }

    /** Also follows the columns that have those names, so that they stay written. */
    ColumnTrace writing(Iterable<String> names) {
        return new ColumnTrace(
                tableId, named, excluded, admitted, withheld, order, layouts, trust, written.with(names));
    }

    private Optional<Column> atLastLook(Column column) {
        return order.stream().filter(seen -> seen.name().equals(column.name())).findFirst();
    }

    /** Returns whether the column is generated and was not so at the last save, so that it may show excluded values. */
    private boolean isNewlyGenerated(Column column, TableSchema table) {
        return !column.logged()
                && !admitted.isEmpty()
                && (!isAmong(admitted, column, table)
                        || (!hasComparableId(column, table)
                                && atLastLook(column).filter(Column::logged).isPresent()));
    }

    /** Returns whether the column that last had this name is still there, so that a schema without it is one from before it. */
    public boolean hasColumnFor(String name) {
        Seen seen = named.get(name);
        return seen != null && !seen.name().equals(DROPPED);
    }

    /** Returns whether the exclusions allow that column to be written. The table may be narrowed to some of its columns. */
    public boolean admits(Column column, TableSchema table) {
        if (excluded.isEmpty()) {
            return true;
        }
        if (isExcluded(column, table) || isWithheld(column, table) || isNewlyGenerated(column, table)) {
            return false;
        }
        // The excluded column may only have been narrowed away, so its absence needs the mark.
        if (mayHoldHiddenValues(column, table, table.hasDoubtfulNames())) {
            return false;
        }
        // A new id in the same table is a new column, whereas a new name alone may be the excluded column's.
        return isTraced(table)
                || hasComparableId(column, table)
                || isAmong(admitted, column, table)
                || (admitted.isEmpty() && column.id() != Column.UNKNOWN_ID);
    }

    /** Returns whether the column is kept out only on suspicion, and is not merely a new one that was never written. */
    public boolean doubts(Column column, TableSchema table) {
        return !excluded.isEmpty()
                && !isExcluded(column, table)
                && (mayHoldHiddenValues(column, table, table.hasDoubtfulNames())
                        || (isWithheld(column, table) && (isTraced(table) || isAmong(admitted, column, table))));
    }

    /** Returns whether a key or a computed value that reads the column under that name could show excluded values unasked. */
    public boolean forbidsReading(String name, Column column, TableSchema table) {
        return !excluded.isEmpty()
                && !exclusionsAt(table).contains(name)
                && (isExcluded(column, table)
                        || isWithheld(column, table)
                        || isNewlyGenerated(column, table)
                        || doubts(column, table));
    }

    /** Returns whether the exclusions cannot be judged until the log has reached the layout that the catalogue shows. */
    public boolean awaitsLog(TableSchema table) {
        return !excluded.isEmpty() && Lineage.PENDING.equals(table.lineage());
    }

    /** Returns whether the narrowed table would allow a column that the whole table shows must be withheld. */
    public boolean admitsDoubtfulColumn(TableSchema narrowed, TableSchema whole) {
        return narrowed.columns().stream()
                .anyMatch(column -> admits(column, narrowed) && mayHoldHiddenValues(column, whole, true));
    }

    /** Returns the trace after a look at the table, which must have all its columns. */
    public ColumnTrace after(TableSchema table) {
        if (awaitsLog(table)) {
            return this;
        }
        Map<String, Seen> nextNamed = new HashMap<>();
        named.forEach((name, seen) -> table.column(name)
                .map(Seen::of)
                .or(() -> find(seen, table).map(Seen::of))
                .or(() -> follow(seen, table).map(dropped -> new Seen(dropped.id(), DROPPED)))
                .ifPresent(now -> nextNamed.put(name, now)));
        if (excluded.isEmpty()) {
            return new ColumnTrace(table.id(), nextNamed, excluded, admitted, withheld, order, layouts, trust, written);
        }
        boolean admitsNew =
                admitted.isEmpty() || isTraced(table) || lostExclusions(table).isEmpty();
        Map<String, Set<Seen>> nextExcluded = new HashMap<>();
        excluded.forEach((name, columns) -> {
            Set<Seen> next = isTraced(table) ? new HashSet<>() : follow(columns, table);
            table.columns().stream()
                    .filter(column -> layouts.covers(name, column.name(), lineageOf(table)))
                    .map(Seen::of)
                    .forEach(next::add);
            if (next.isEmpty() && !columns.isEmpty()) {
                next.add(LOST);
            }
            table.column(name).map(Seen::of).ifPresent(next::add);
            nextExcluded.put(name, next);
        });
        Set<Seen> nextAdmitted = new HashSet<>();
        Set<Seen> nextWithheld = new HashSet<>();
        for (Column column : table.columns()) {
            if (admits(column, table)
                    && !mayHoldHiddenValues(column, table, true)
                    && (admitsNew || isAmong(admitted, column, table))) {
                nextAdmitted.add(Seen.of(column));
            } else if (!isExcluded(column, table)) {
                nextWithheld.add(Seen.of(column));
                if (isAmong(admitted, column, table)) {
                    nextAdmitted.add(Seen.of(column));
                }
            }
        }
        if (table.id() == tableId && table.lineage() == null) {
            // Changes that wait for the user may carry a withheld column that has been dropped since.
            Sets.intersection(admitted, withheld).stream()
                    .filter(seen -> find(seen, table).isEmpty())
                    .forEach(seen -> {
                        nextAdmitted.add(seen);
                        nextWithheld.add(seen);
                    });
        }
        return new ColumnTrace(
                        table.id(),
                        nextNamed,
                        nextExcluded,
                        nextAdmitted,
                        nextWithheld,
                        table.columns(),
                        layouts,
                        trustAt(table),
                        writtenAfter(table))
                .recording(table);
    }

    /** Adds what this trace keeps out of the table to the known layouts. */
    private ColumnTrace recording(TableSchema table) {
        Lineage lineage = table.lineage();
        if (lineage == null) {
            return this;
        }
        Map<String, Set<String>> covered = new HashMap<>();
        excluded.forEach((name, columns) -> covered.put(name, namesIn(table, columns)));
        KnownLayouts next = layouts.with(new KnownLayouts.Entry(lineage.layout(), covered, namesIn(table, withheld)));
        return new ColumnTrace(tableId, named, excluded, admitted, withheld, order, next, trust, written);
    }

    private static Set<String> namesIn(TableSchema table, Set<Seen> columns) {
        return columns.stream()
                .map(Seen::name)
                .filter(name -> table.column(name).isPresent())
                .collect(Collectors.toSet());
    }

    /** Returns the excluded names for which the table has no column any more, neither under that name nor under a later one. */
    public List<String> lostExclusions(TableSchema table) {
        return excluded.entrySet().stream()
                .filter(exclusion -> !exclusion.getValue().isEmpty()
                        && table.column(exclusion.getKey()).isEmpty()
                        && exclusion.getValue().stream()
                                .allMatch(seen -> find(seen, table).isEmpty()))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** Returns whether some column has been kept out under that name. */
    public boolean hasExcluded(String name) {
        return !excluded.getOrDefault(name, Set.of()).isEmpty();
    }

    /**
     * Returns the columns that may be the one with that excluded name, if the table has lost it since the last look and
     * only the log could tell where it went. The user has not been warned of these columns yet.
     */
    public List<Column> suspectsFor(String name, TableSchema table) {
        return lostExclusions(table).contains(name)
                ? table.columns().stream()
                        .filter(column -> !isExcluded(column, table)
                                && !isWithheld(column, table)
                                && mayHoldHiddenValues(column, table, true))
                        .toList()
                : List.of();
    }

    /** Returns the columns that had that excluded name or, if they cannot be found, all the columns that are kept out. */
    public List<Column> successorsOf(String name, TableSchema table) {
        if (Set.of(LOST).equals(excluded.get(name))) {
            // The column was already gone at the last look, so it is none of those that have been added since.
            return table.columns().stream()
                    .filter(column -> isExcluded(column, table) || isWithheld(column, table))
                    .toList();
        }
        ColumnTrace now = after(table);
        List<Column> known = now.excluded.getOrDefault(name, Set.of()).stream()
                .flatMap(seen -> now.find(seen, table).stream())
                .toList();
        return known.isEmpty()
                ? table.columns().stream()
                        .filter(column -> !now.admits(column, table))
                        .toList()
                : known;
    }

    /** When a mapping is saved again, a name that it still excludes goes on covering the columns that once had it. */
    ColumnTrace inheriting(ColumnTrace earlier, TableSchema table) {
        Map<String, Set<Seen>> inherited = new HashMap<>();
        excluded.forEach((name, own) -> {
            Set<Seen> columns = earlier.follow(earlier.excluded.getOrDefault(name, Set.of()), table);
            columns.addAll(follow(own, table));
            inherited.put(name, columns);
        });
        return new ColumnTrace(
                        table.id(),
                        named,
                        inherited,
                        Set.of(),
                        Set.of(),
                        List.of(),
                        layouts.inheriting(earlier.layouts),
                        trust,
                        written)
                .recording(table)
                .after(table);
    }

    /** Also excludes those names, which no column has had so far. */
    ColumnTrace reserving(List<String> names) {
        Map<String, Set<Seen>> all = new HashMap<>(excluded);
        names.forEach(name -> all.putIfAbsent(name, Set.of()));
        return new ColumnTrace(tableId, named, all, admitted, withheld, order, layouts, trust, written);
    }

    /** Also traces those columns, which were saved for the table {@code savedFor}. */
    ColumnTrace naming(List<Column> more, long savedFor) {
        Map<String, Seen> all = new HashMap<>(named);
        if (savedFor == tableId) {
            more.forEach(column -> all.putIfAbsent(column.name(), Seen.of(column)));
        }
        return new ColumnTrace(tableId, all, excluded, admitted, withheld, order, layouts, trust, written);
    }

    private Set<Seen> follow(Set<Seen> columns, TableSchema table) {
        return columns.stream()
                .flatMap(seen -> follow(seen, table).stream())
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** A dropped column stays in the trace, since changes from before the drop may still be on their way. */
    private Optional<Seen> follow(Seen seen, TableSchema table) {
        return find(seen, table).map(Seen::of).or(() -> table.id() == tableId ? Optional.of(seen) : Optional.empty());
    }

    private boolean isExcluded(Column column, TableSchema table) {
        return excluded.containsKey(column.name())
                || (table.sourceId() != tableId && trust.excludes(column, table.sourceId()))
                || exclusionsAt(table).stream().anyMatch(name -> layouts.covers(name, column.name(), lineageOf(table)))
                || (!isTraced(table)
                        && excluded.values().stream().anyMatch(columns -> isAmong(columns, column, table)));
    }

    private boolean isWithheld(Column column, TableSchema table) {
        return layouts.withholds(column.name(), lineageOf(table))
                || (!isTraced(table) && isAmong(withheld, column, table));
    }

    /** A change from before the last save also keeps the exclusions of its time, whose columns may be renamed since. */
    private Set<String> exclusionsAt(TableSchema table) {
        return Sets.union(excluded.keySet(), layouts.exclusionsAt(lineageOf(table)));
    }

    /** Returns whether the table's lineage tells where every excluded column is. */
    private boolean isTraced(TableSchema table) {
        return excluded.keySet().stream().allMatch(name -> layouts.traces(name, lineageOf(table)));
    }

    private static Lineage lineageOf(TableSchema table) {
        return Objects.requireNonNullElse(table.lineage(), Lineage.PENDING);
    }

    /**
     * Returns whether a column that is kept out may have taken this one's name, where neither ids nor a lineage can tell.
     * Names are trusted while the columns keep their order and the hidden one keeps its name and type. After
     * any other change, neither a name nor a place shows where the hidden one went.
     *
     * @param absentIsGone whether a hidden column that the table lacks has lost its name
     */
    private boolean mayHoldHiddenValues(Column column, TableSchema table, boolean absentIsGone) {
        if (isTraced(table) || (table.id() == tableId && hasLastingId(column, table))) {
            return false;
        }
        if (mayBeRenamed(column, table)) {
            return true;
        }
        TableSchema before = new TableSchema(table.name(), tableId, order);
        return Stream.concat(excluded.values().stream().flatMap(Set::stream), withheld.stream())
                .filter(seen -> table.id() != tableId
                        || find(seen, table)
                                .filter(found -> hasLastingId(found, table))
                                .isEmpty())
                .flatMap(seen -> before.column(seen.name()).stream())
                .filter(hidden -> canTakeValuesOf(hidden, column, before))
                .anyMatch(hidden -> !sharedNames(before, table).equals(sharedNames(table, before))
                        || table.column(hidden.name())
                                .map(now -> now.type() != hidden.type())
                                .orElse(absentIsGone));
    }

    /** Any value converts to text, and a column that has changed its type may be any other. */
    private static boolean canTakeValuesOf(Column hidden, Column column, TableSchema before) {
        return column.type() == hidden.type()
                || column.type() == DataType.STRING
                || before.column(column.name())
                        .filter(old -> old.type() == column.type())
                        .isEmpty();
    }

    /** Returns the names that both tables have, in the order of the first. */
    private static List<String> sharedNames(TableSchema first, TableSchema second) {
        Set<String> others = second.columns().stream().map(Column::name).collect(Collectors.toSet());
        return first.columns().stream()
                .map(Column::name)
                .filter(others::contains)
                .toList();
    }

    private boolean isAmong(Set<Seen> columns, Column column, TableSchema table) {
        return columns.stream().anyMatch(seen -> matches(seen, column, table));
    }

    private Optional<Column> find(Seen seen, TableSchema table) {
        return table.columns().stream()
                .filter(column -> !Embed.isField(column) && matches(seen, column, table))
                .findFirst();
    }

    private boolean matches(Seen seen, Column column, TableSchema table) {
        return hasComparableId(column, table)
                ? seen.id() == column.id()
                : seen.name().equals(column.name());
    }

    private boolean hasComparableId(Column column, TableSchema table) {
        return table.sourceId() == tableId && column.id() != Column.UNKNOWN_ID;
    }

    /** PostgreSQL cannot always give the id of a column in an older change, as when the table has been dropped since. */
    private static boolean hasLastingId(Column column, TableSchema table) {
        return table.sourceId() != TableSchema.NO_ID && column.id() != Column.UNKNOWN_ID;
    }

    /** A column's id, and the name that it had at the last look. */
    public record Seen(int id, String name) {
        static Seen of(Column column) {
            return new Seen(column.id(), column.name());
        }
    }
}
