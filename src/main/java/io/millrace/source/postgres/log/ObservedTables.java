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
 * Records what the log has shown of tables besides their rows: the names under which changes came, the partitions that
 * they went to, and truncates. Polling the catalogue could miss these. Each is stored before its change is passed on,
 * because the log is not read a second time.
 */
public final class ObservedTables {
    private static final String FIELD = "sightings";
    /** The newest one is enough to outdate a baseline. The others are kept for baselines that still list them. */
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

    /**
     * Returns the memory for {@link SlotIdentity}. Both are stored in one JSON object, where this class has one field.
     */
    public SourceMemory sharedMemory() {
        return new SharedMemory();
    }

    /** Starts to store what the log shows of these tables. */
    public synchronized void follow(Map<TableName, Long> tables) {
        if (!followed.entrySet().containsAll(tables.entrySet())) {
            // A table's newest name must come last, in case entities follow it under two names.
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

    /** Returns another name under which the table was changed after that position. */
    public synchronized Optional<TableName> aliasAfter(long table, TableName name, Position position) {
        return aliases(table, name)
                .filter(alias -> alias.at().isAfter(position))
                .map(Alias::name)
                .findFirst();
    }

    /** Returns nothing if the log has had no change in that partition. */
    public synchronized Optional<Partition> partition(long table, long oid) {
        return Optional.ofNullable(partitionsOf(table).get(oid));
    }

    /** Records the table's present partitions, and returns the others in which the log has had changes. */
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

    /** Returns the transaction that last truncated the whole table, as far as the log has been read. */
    public synchronized Optional<Long> lastTruncate(long table) {
        return Optional.ofNullable(truncates.get(table)).map(Truncate::transaction);
    }

    /** Returns whether every transaction that commits before that LSN has been read. */
    public boolean hasRead(long lsn) {
        return readUpTo >= lsn;
    }

    /** The version changes whenever {@link #followedName} may give another answer. */
    int followedVersion() {
        return followedVersion;
    }

    /**
     * Returns the name under which a table is followed. An unfollowed table keeps its logged name, unless a followed
     * one now has that name. It then gets an empty name, which matches no entity.
     */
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
        // The log describes a partition again after each ANALYZE. That need not be stored while the partition exists.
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

    /** If nothing is stored yet, no log has been opened. The first {@link SlotIdentity} then saves this state too. */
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
     * @param firstTransaction the first transaction that committed a change in it
     * @param transaction a transaction that changed it, at the position {@code at}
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
