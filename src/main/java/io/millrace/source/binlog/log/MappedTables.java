package io.millrace.source.binlog.log;

import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.binlog.catalog.Cascade;
import io.millrace.source.binlog.event.Event;
import io.millrace.source.binlog.event.RowMetadata;
import io.millrace.source.binlog.event.TableMap;
import io.millrace.source.binlog.value.Attribute;
import io.millrace.source.binlog.value.CharacterSet;
import io.millrace.source.binlog.value.Form;
import io.millrace.source.binlog.value.Storage;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The table maps seen so far. The log repeats one before each statement, so each is worked out only when it changes. */
final class MappedTables {
    private static final int MOST = 4096;
    private static final long NEVER = Long.MAX_VALUE;

    private final Layouts layouts;
    private final Map<Integer, String> characterSets;
    private final boolean geometryHasCollation;
    private final Map<Long, Event> maps = new HashMap<>();
    private final Map<Long, MappedTable> resolved = new HashMap<>();
    private @Nullable Interest interest;
    private Followed followed = Followed.NONE;

    /** @param characterSets by the number of a collation */
    MappedTables(Layouts layouts, Map<Integer, String> characterSets, boolean geometryHasCollation) {
        this.layouts = layouts;
        this.characterSets = characterSets;
        this.geometryHasCollation = geometryHasCollation;
    }

    void put(Event map) {
        long id = TableMap.idIn(map);
        Event earlier = maps.put(id, map);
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
    MappedTable of(Event rows, Interest currentInterest, Followed currentlyFollowed) {
        if (interest != currentInterest || followed != currentlyFollowed) {
            interest = currentInterest;
            followed = currentlyFollowed;
            resolved.clear();
        }
        return resolved.computeIfAbsent(
                TableMap.idIn(rows),
                id -> resolve(TableMap.parse(Objects.requireNonNull(maps.get(id))), currentInterest));
    }

    private MappedTable resolve(TableMap map, Interest wanted) {
        List<Cascade> cascades = followed.cascadesFrom(map.table());
        Layouts.Layout layout = layouts.of(map.table());
        if (!map.storage().isEmpty() && (followed.tables().contains(map.table()) || !cascades.isEmpty())) {
            Optional<List<Attribute>> logged = RowMetadata.of(
                    map, collation -> characterSets.getOrDefault(collation, "unknown"), geometryHasCollation);
            List<Attribute> attributes = logged.map(columns -> refined(columns, map, layout))
                    .orElse(
                            layout == null || layout.description().hasGaps()
                                    ? List.of()
                                    : layout.description().attributes());
            if (fit(attributes, map.storage())) {
                long since = logged.isPresent() || layout == null ? 0 : layout.since();
                return new MappedTable(map, attributes, since, wanted, cascades);
            }
        }
        return new MappedTable(map, List.of(), NEVER, wanted, cascades);
    }

    /** The log shows MariaDB's UUID and INET types as BINARY. */
    private static List<Attribute> refined(List<Attribute> logged, TableMap map, Layouts.@Nullable Layout layout) {
        if (layout == null) {
            return logged;
        }
        return IntStream.range(0, logged.size())
                .mapToObj(column -> layout.description()
                        .attribute(logged.get(column).name())
                        .filter(known -> known.form() == Form.UUID || known.form() == Form.INET)
                        .filter(known -> logged.get(column).form() == Form.BINARY)
                        .filter(map.storage().get(column)::fits)
                        .orElse(logged.get(column)))
                .toList();
    }

    /** Hidden columns, which the catalogue does not show, come last. */
    private static boolean fit(List<Attribute> attributes, List<Storage> storage) {
        return !attributes.isEmpty()
                && attributes.size() <= storage.size()
                && IntStream.range(0, attributes.size())
                        .allMatch(column -> storage.get(column).fits(attributes.get(column))
                                && CharacterSet.named(attributes.get(column).characterSet())
                                        .isPresent());
    }
}
