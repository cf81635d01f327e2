package io.millrace.migration;

import static java.util.stream.Collectors.toMap;

import io.lettuce.core.Range;
import io.lettuce.core.StreamMessage;
import io.millrace.fixture.RedisDeployment;
import io.millrace.migration.Flaw.Kind;
import io.millrace.migration.Mapping.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Compares what one table's entities have written with what SQL returns. It asks Millrace nothing. */
final class Oracle {
    private final RedisDeployment redis;
    private final Entities entities;
    private final Table table;
    private final Mapping mapping;
    private final Application application;

    /** For each stream, the id of the last entry that an earlier rest has judged. */
    private final Map<String, String> judged = new HashMap<>();

    /** The revision of each key, as the judged entries of the stream with a copy leave it. */
    private Map<String, String> folded = Map.of();

    Oracle(RedisDeployment redis, Entities entities, Application application) {
        this.redis = redis;
        this.entities = entities;
        this.application = application;
        table = entities.table();
        mapping = entities.mapping();
    }

    /** @param withheld the columns that the entity's status says it does not write */
    Optional<Flaw> mirror(List<String> withheld) {
        if (!mapping.fits()) {
            return Optional.of(new Flaw(Kind.SILENT, "The mirror's mapping no longer fits the table."));
        }
        Map<String, Map<String, String>> actual = read(table.name + ":*");
        Map<String, Field> fields = mapping.fields();
        fields.entrySet()
                .removeIf(field -> (field.getValue().optional()
                                || withheld.contains(field.getValue().column().name))
                        && actual.values().stream().noneMatch(hash -> hash.containsKey(field.getKey())));
        return difference(actual, expectedMirror(fields));
    }

    /** Entries keep the form of their time, so only the keys and revisions can be compared. */
    Optional<Flaw> changes() {
        return difference(
                fold(newEntries(entities.changes())),
                table.rows("SELECT %s AS id, revision FROM %s".formatted(table.id.name, table.name)).stream()
                        .collect(toMap(row -> "row::" + row.get("id"), row -> row.get("revision"))));
    }

    /** @param stopped whether the stream may lack inserts, because its entity shows an error */
    Optional<Flaw> events(boolean stopped) {
        List<Map<String, String>> inserts = application.inserts();
        List<String> revisions =
                inserts.stream().map(row -> row.get("revision")).toList();
        List<String> lost = new ArrayList<>();
        int next = 0;
        for (Map<String, String> entry : newEntries(entities.events())) {
            if (!entry.get("_op").equals("insert") || entry.get("_snapshot").equals("true")) {
                return Optional.of(new Flaw(Kind.COPIED, entry.toString()));
            }
            int skipped = revisions.subList(next, revisions.size()).indexOf(entry.get("revision"));
            if (skipped < 0) {
                return Optional.of(new Flaw(Kind.REPEATED, entry.toString()));
            }
            lost.addAll(revisions.subList(next, next + skipped));
            Map<String, String> row = inserts.get(next + skipped);
            // Every mapping writes the code, a text that keeps its name, so an entry without it had columns withheld.
            if (!entry.containsKey(table.code.name)
                    || entry.keySet().stream()
                            .anyMatch(name ->
                                    row.containsKey(name) && !entry.get(name).equals(row.get(name)))) {
                return Optional.of(new Flaw(Kind.ALTERED, entry + " stands for " + row));
            }
            next += skipped + 1;
        }
        lost.addAll(revisions.subList(next, revisions.size()));
        return stopped || lost.isEmpty()
                ? Optional.empty()
                : Optional.of(new Flaw(Kind.LOST, "the revisions " + lost + " of " + revisions));
    }

    /** Looks for values of columns that have been excluded since the last rest, also in the entries written since. */
    Optional<Flaw> leaks() {
        Stream<Map<String, String>> entries =
                Stream.of(entities.changes(), entities.events()).flatMap(stream -> newEntries(stream).stream());
        return find(Kind.LEAKED, mapping.longExcluded(), Stream.concat(entries, keysInReach()));
    }

    /** Looks for values of all excluded columns. A stream's history cannot be taken back, so it is left out. */
    Optional<Flaw> leftovers() {
        return find(Kind.KEPT, mapping.excluded(), keysInReach());
    }

    /** From now on, the stream of events is compared with the inserts that follow. */
    void closeEvents() {
        close(entities.events());
        application.forgetInserts();
    }

    void closeRound() {
        closeEvents();
        List<Map<String, String>> entries = close(entities.changes());
        folded = fold(entries);
    }

    private Map<String, String> fold(List<Map<String, String>> entries) {
        Map<String, String> revisions = new TreeMap<>(folded);
        for (Map<String, String> entry : entries) {
            switch (entry.get("_op")) {
                case "truncate" -> revisions.clear();
                case "delete" -> revisions.remove(entry.get("_key"));
                default -> revisions.put(entry.get("_key"), entry.get("revision"));
            }
        }
        return revisions;
    }

    /** Returns the entries that now count as judged. */
    private List<Map<String, String>> close(String stream) {
        List<StreamMessage<String, String>> entries = unjudged(stream);
        entries.forEach(entry -> judged.put(stream, entry.getId()));
        return entries.stream().map(StreamMessage::getBody).toList();
    }

    private Map<String, Map<String, String>> expectedMirror(Map<String, Field> fields) {
        List<String> selected = new ArrayList<>(List.of(
                mapping.key.column.name + " AS _key",
                table.id.name + " AS _id",
                table.code.name + " AS _code",
                (mapping.group == null ? "NULL" : mapping.group.column.name) + " AS _group"));
        fields.forEach((name, field) -> selected.add(field.column().name + " AS " + name));
        if (mapping.computed != null) {
            selected.add(mapping.computed.column.name + " + 1 AS successor");
        }
        String condition = mapping.filter == null ? "" : " WHERE " + mapping.filter.column.name + " > 30";
        Map<String, Map<String, String>> keys = new TreeMap<>();
        for (Map<String, String> row :
                table.rows("SELECT " + String.join(", ", selected) + " FROM " + table.name + condition)) {
            String id = row.remove("_id");
            String code = row.remove("_code");
            String group = row.remove("_group");
            keys.put(table.name + ":" + mapping.prefix + "::" + row.remove("_key"), row);
            row.replaceAll((name, value) -> Objects.toString(value, ""));
            if (mapping.hasOutputs) {
                keys.put(table.name + ":by-code:" + code, Map.of("string", id));
            }
            if (group != null) {
                keys.computeIfAbsent(table.name + ":in:" + group, key -> new HashMap<>())
                        .put(id, "member");
            }
        }
        return keys;
    }

    /** Every key but the streams and the other tables' mirrors, which their own oracles compare in full. */
    private Stream<Map<String, String>> keysInReach() {
        return Stream.of(table.name + ":*", "[^t]*")
                .flatMap(pattern -> read(pattern).entrySet().stream())
                .map(key -> Map.of(key.getKey(), key.getValue().toString()));
    }

    private static Optional<Flaw> find(Kind kind, Set<Column> columns, Stream<Map<String, String>> contents) {
        return columns.isEmpty()
                ? Optional.empty()
                : contents.map(Map::toString)
                        .flatMap(text -> columns.stream()
                                .filter(column -> text.contains(column.token))
                                .map(column ->
                                        new Flaw(kind, column.token + ", now " + column.name + ", is in " + text)))
                        .findFirst();
    }

    private static <T> Optional<Flaw> difference(Map<String, T> actual, Map<String, T> expected) {
        return Stream.concat(expected.keySet().stream(), actual.keySet().stream())
                .filter(key -> !Objects.equals(actual.get(key), expected.get(key)))
                .findFirst()
                .map(key -> new Flaw(
                        Kind.DIFFERS,
                        key + " is " + actual.get(key) + " in Redis and " + expected.get(key) + " in SQL"));
    }

    private Map<String, Map<String, String>> read(String pattern) {
        Map<String, Map<String, String>> keys = new TreeMap<>();
        for (String key : redis.commands().keys(pattern)) {
            switch (redis.commands().type(key)) {
                case "hash" -> keys.put(key, redis.commands().hgetall(key));
                case "string" ->
                    keys.put(
                            key,
                            Map.of("string", String.valueOf(redis.commands().get(key))));
                case "set" ->
                    keys.put(key, redis.commands().smembers(key).stream().collect(toMap(id -> id, id -> "member")));
                case "none" -> {}
                default -> throw new AssertionError("No entity should have written the key " + key + ".");
            }
        }
        return keys;
    }

    private List<Map<String, String>> newEntries(String stream) {
        return unjudged(stream).stream().map(StreamMessage::getBody).toList();
    }

    private List<StreamMessage<String, String>> unjudged(String stream) {
        return redis.commands().xrange(stream, Range.<String>unbounded().gt(judged.getOrDefault(stream, "0-0")));
    }
}
