package io.millrace.source.postgres.log;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.source.SourceMemory;
import io.millrace.store.Lease;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the log has shown of tables besides their rows: the names under which changes came, the partitions that they went
 * to, and truncates. The catalogue is only polled, so it cannot tell these. They are stored before
 * their change is handed on, because the log is not read a second time.
 */
public final class ObservedTables {
    private static final String FIELD = "sightings";
    /** The newest one is enough to outdate a baseline. The others answer for baselines that still list them. */
    private static final int FORMER_PARTITIONS_KEPT = 100;

    private final SourceMemory memory;
    private final Map<TableName, Long> followed = new LinkedHashMap<>();
    private final Map<Long, Map<TableName, Position>> names = new HashMap<>();
    private final Map<Long, Map<Long, Partition>> partitions = new HashMap<>();
    private final Map<Long, Set<Long>> presentPartitions = new HashMap<>();
    private final Map<Long, Truncate> truncates = new HashMap<>();
    private boolean unsaved;
    private volatile long readUpTo;
    private volatile int followedVersion;

    public ObservedTables(SourceMemory memory) {
        this.memory = memory;
        memory.recall()
                .map(text -> JsonMapper.shared().readTree(text).get(FIELD))
                .map(node -> JsonMapper.shared().treeToValue(node, Stored.class))
                .ifPresent(stored -> {
                    stored.followed().forEach(table -> followed.put(table.name(), table.oid()));
                    stored.aliases().forEach(alias -> namesOf(alias.table()).put(alias.name(), alias.at()));
                    stored.partitions()
                            .forEach(part -> partitionsOf(part.table()).put(part.oid(), part));
                    Objects.requireNonNullElse(stored.truncates(), List.<Truncate>of())
                            .forEach(truncate -> truncates.put(truncate.table(), truncate));
                });
    }

    /** The memory for the source's other parts. Their text, a JSON object, carries the sightings in a field of its own. */
    public SourceMemory sharedMemory() {
        return new SharedMemory();
    }

    /** From now on, what the log shows of these tables is stored. */
    public synchronized void follow(Map<TableName, Long> tables) {
        if (!followed.entrySet().containsAll(tables.entrySet())) {
            // The name that a table had last comes last, in case entities follow it under two.
            followed.keySet().removeAll(tables.keySet());
            followed.putAll(tables);
            followedVersion++;
            unsaved = true;
        }
        save();
    }

    /** Forgets the tables that are no longer followed. */
    public synchronized void retain(Set<TableName> tables) {
        unsaved |= followed.keySet().retainAll(tables);
    }

    /** Another name under which the table was changed after that position. */
    public synchronized Optional<TableName> aliasAfter(long table, TableName name, Position position) {
        return aliases(table, name)
                .filter(alias -> alias.at().isAfter(position))
                .map(Alias::name)
                .findFirst();
    }

    /** Empty if the log has had no change in that partition. */
    public synchronized Optional<Partition> partition(long table, long oid) {
        return Optional.ofNullable(partitionsOf(table).get(oid));
    }

    /** Takes note of the partitions that the table has now, and returns the others in which the log has had changes. */
    public synchronized List<Partition> partitionsBesides(long table, Set<Long> present) {
        presentPartitions.put(table, present);
        List<Partition> others = partitionsOf(table).values().stream()
                .filter(partition -> !present.contains(partition.oid()))
                .sorted(Comparator.comparing(Partition::at).reversed())
                .toList();
        others.stream()
                .skip(FORMER_PARTITIONS_KEPT)
                .forEach(old -> partitionsOf(table).remove(old.oid()));
        return others;
    }

    /** The transaction that last truncated the whole table, as far as the log has been read. */
    public synchronized Optional<Long> lastTruncate(long table) {
        return Optional.ofNullable(truncates.get(table)).map(Truncate::transaction);
    }

    /** Whether every transaction that commits before that place in the WAL has been seen. */
    public boolean hasRead(long lsn) {
        return readUpTo >= lsn;
    }

    /** It changes whenever {@link #followedName} may give another answer. */
    int followedVersion() {
        return followedVersion;
    }

    /** The name under which that table is followed. Otherwise it keeps the logged one, unless another table has taken that. */
    synchronized TableName followedName(long table, TableName logged) {
        return followed.entrySet().stream()
                .filter(known -> known.getValue() == table)
                .map(Map.Entry::getKey)
                .reduce((older, newer) -> newer)
                .orElse(followed.containsKey(logged) ? new TableName(logged.schema(), "") : logged);
    }

    void noteRead(long lsn) {
        readUpTo = lsn;
    }

    synchronized void noteTruncate(long table, long transaction, Position at) {
        Truncate known = truncates.get(table);
        // After a restart the server may send older transactions again.
        if (known == null || at.isAfter(known.at())) {
            truncates.put(table, new Truncate(table, transaction, at));
            unsaved |= followed.containsValue(table);
        }
        save();
    }

    synchronized void noteName(long table, TableName name, Position at) {
        namesOf(table).merge(name, at, Position::later);
        unsaved |= followed.entrySet().stream()
                .anyMatch(known -> known.getValue() == table && !known.getKey().equals(name));
        save();
    }

    synchronized void notePartition(long table, long oid, long transaction, Position at) {
        Partition known = partitionsOf(table).get(oid);
        // The log describes a partition again after each ANALYZE, which is no news while the catalogue shows it.
        if (known == null || !presentPartitions.getOrDefault(table, Set.of()).contains(oid)) {
            long first = known == null ? transaction : known.firstTransaction();
            partitionsOf(table).put(oid, new Partition(table, oid, first, transaction, at));
            unsaved |= followed.containsValue(table);
        }
        save();
    }

    private Map<TableName, Position> namesOf(long table) {
        return names.computeIfAbsent(table, oid -> new HashMap<>());
    }

    private Map<Long, Partition> partitionsOf(long table) {
        return partitions.computeIfAbsent(table, oid -> new HashMap<>());
    }

    private Stream<Alias> aliases(long table, TableName name) {
        return namesOf(table).entrySet().stream()
                .filter(seen -> !seen.getKey().equals(name))
                .map(seen -> new Alias(table, seen.getKey(), seen.getValue()));
    }

    /** A source that remembers nothing else has opened no log, so it has nothing to save yet. */
    private void save() {
        if (unsaved) {
            memory.recall().ifPresent(this::saveWith);
        }
    }

    private void saveWith(String otherFields) {
        Stored stored = new Stored(
                followed.entrySet().stream()
                        .map(table -> new Followed(table.getKey(), table.getValue()))
                        .toList(),
                followed.entrySet().stream()
                        .flatMap(table -> aliases(table.getValue(), table.getKey()))
                        .toList(),
                followed.values().stream()
                        .flatMap(table -> partitionsOf(table).values().stream())
                        .toList(),
                truncates.values().stream()
                        .filter(truncate -> followed.containsValue(truncate.table()))
                        .toList());
        ObjectNode text = (ObjectNode) JsonMapper.shared().readTree(otherFields);
        memory.remember(text.set(FIELD, JsonMapper.shared().<JsonNode>valueToTree(stored))
                .toString());
        unsaved = false;
    }

    /**
     * A partition in which the log has had changes.
     *
     * @param firstTransaction the first to commit of those that changed it
     * @param transaction one that changed it, at the position {@code at}
     */
    public record Partition(long table, long oid, long firstTransaction, long transaction, Position at) {}

    private record Followed(TableName name, long oid) {}

    private record Alias(long table, TableName name, Position at) {}

    private record Truncate(long table, long transaction, Position at) {}

    /** @param truncates null if an earlier release stored it */
    private record Stored(
            List<Followed> followed,
            List<Alias> aliases,
            List<Partition> partitions,
            @Nullable List<Truncate> truncates) {}

    private final class SharedMemory implements SourceMemory {
        @Override
        public Optional<String> recall() {
            return memory.recall()
                    .map(text -> ((ObjectNode) JsonMapper.shared().readTree(text))
                            .without(FIELD)
                            .toString());
        }

        @Override
        public void remember(String text) {
            synchronized (ObservedTables.this) {
                saveWith(text);
            }
        }

        @Override
        public Position delivered() {
            return memory.delivered();
        }

        @Override
        public Lease lease() {
            return memory.lease();
        }
    }
}
