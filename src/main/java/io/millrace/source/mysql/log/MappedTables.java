package io.millrace.source.mysql.log;

import io.millrace.model.change.TableName;
import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.mysql.binlog.BinlogEvent;
import io.millrace.source.mysql.binlog.RowMetadata;
import io.millrace.source.mysql.binlog.TableMap;
import io.millrace.source.mysql.catalog.Cascade;
import io.millrace.source.mysql.value.BinlogStorage;
import io.millrace.source.mysql.value.CharacterSets;
import io.millrace.source.mysql.value.MysqlColumn;
import io.millrace.source.mysql.value.TableLayout;
import io.millrace.source.mysql.value.ValueFormat;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The table maps seen so far. The log repeats one before each statement, so each is worked out only when it changes. */
final class MappedTables {
    private static final int MOST = 4096;

    private final LayoutTracker layouts;
    private final CharacterSets characterSets;
    private final boolean geometryHasCollation;
    private final Map<Long, BinlogEvent> maps = new HashMap<>();
    private final Map<Long, MappedTable> resolved = new HashMap<>();
    private @Nullable Interest interest;
    private FollowedTables followed = FollowedTables.NONE;

    /** The number of the first transaction in which some resolved table has another layout. */
    private long nextChange = Long.MAX_VALUE;

    MappedTables(LayoutTracker layouts, CharacterSets characterSets, boolean geometryHasCollation) {
        this.layouts = layouts;
        this.characterSets = characterSets;
        this.geometryHasCollation = geometryHasCollation;
    }

    void put(BinlogEvent map) {
        long id = TableMap.idIn(map);
        BinlogEvent earlier = maps.put(id, map);
        if (earlier != null && !Arrays.equals(earlier.body().array(), map.body().array())) {
            resolved.remove(id);
        }
    }

    /** Between transactions only, since rows need the maps before them. */
    void trim() {
        if (maps.size() > MOST) {
            maps.clear();
            resolved.clear();
        }
    }

    void layoutsChanged() {
        resolved.clear();
    }

    @SuppressWarnings("ReferenceEquality") // A change is a new instance, and this runs for each event.
    MappedTable of(long tableId, long transaction, Interest currentInterest, FollowedTables currentlyFollowed) {
        if (interest != currentInterest || followed != currentlyFollowed || transaction >= nextChange) {
            nextChange = Long.MAX_VALUE;
            interest = currentInterest;
            followed = currentlyFollowed;
            resolved.clear();
        }
        return resolved.computeIfAbsent(
                tableId,
                id -> resolve(TableMap.parse(Objects.requireNonNull(maps.get(id))), transaction, currentInterest));
    }

    private MappedTable resolve(TableMap map, long transaction, Interest wanted) {
        TableName name = followed.spelled(map.table());
        List<Cascade> cascades = followed.cascadesFrom(name);
        if (!map.storage().isEmpty() && (followed.tables().contains(name) || !cascades.isEmpty())) {
            LayoutHistory history = layouts.of(followed.nameCase().fold(name));
            nextChange = Math.min(nextChange, history.nextChangeAfter(transaction));
            TableLayout layout = history.at(transaction).layout();
            List<MysqlColumn> attributes = RowMetadata.of(map, characterSets, geometryHasCollation)
                    .map(columns -> refined(
                            columns,
                            map,
                            layout.known() ? layout : history.latest().layout()))
                    .orElse(layout.attributes());
            if (fit(attributes, map.storage())) {
                return new MappedTable(name, map.storage(), attributes, layout, characterSets, wanted, cascades);
            }
        }
        return new MappedTable(name, map.storage(), List.of(), TableLayout.UNKNOWN, characterSets, wanted, cascades);
    }

    /** The log shows MariaDB's UUID and INET types as BINARY. */
    private static List<MysqlColumn> refined(List<MysqlColumn> logged, TableMap map, TableLayout layout) {
        return IntStream.range(0, logged.size())
                .mapToObj(column -> layout.attributes().stream()
                        .filter(known -> known.isNamed(logged.get(column).name()))
                        .findFirst()
                        .filter(known -> known.form() == ValueFormat.UUID || known.form() == ValueFormat.INET)
                        .filter(known -> logged.get(column).form() == ValueFormat.BINARY)
                        .filter(map.storage().get(column)::fits)
                        .orElse(logged.get(column)))
                .toList();
    }

    /** Hidden columns, which the catalogue does not show, come last. */
    private boolean fit(List<MysqlColumn> attributes, List<BinlogStorage> storage) {
        return !attributes.isEmpty()
                && attributes.size() <= storage.size()
                && IntStream.range(0, attributes.size())
                        .allMatch(column -> storage.get(column).fits(attributes.get(column))
                                && characterSets.has(attributes.get(column).characterSet()));
    }
}
