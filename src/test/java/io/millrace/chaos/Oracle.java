package io.millrace.chaos;

import io.millrace.fixture.Patience;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** Holds Redis against the source at the end of each round, before a later copy can mend what went wrong. */
final class Oracle {
    private final Stage stage;
    private final Map<Table, StreamOracle> streams = new EnumMap<>(Table.class);
    private final Map<Table, Long> rebuilds = new EnumMap<>(Table.class);
    private long entries;

    Oracle(Stage stage) {
        this.stage = stage;
        Stream.of(Table.values()).forEach(table -> streams.put(table, new StreamOracle()));
    }

    /** @param faults how many struck in the round */
    List<Flaw> judge(int faults) {
        long interruptions = faults + stage.writer().takeTableLocks();
        List<Flaw> flaws = new ArrayList<>();
        for (Table table : Table.values()) {
            judgeStream(table, interruptions).forEach(flaw -> flaws.add(flaw.in("the stream of " + table)));
        }
        for (Table table : Table.values()) {
            judgeHashes(table, flaws.isEmpty()).forEach(flaw -> flaws.add(flaw.in("the hashes of " + table)));
        }
        return flaws;
    }

    /** How many it has judged. */
    long entries() {
        return entries;
    }

    private List<Flaw> judgeStream(Table table, long interruptions) {
        Mirror mirror = stage.mirror(table);
        List<Entry> appended = mirror.takeEntries();
        entries += appended.size();
        StreamOracle.Excuse excuse = new StreamOracle.Excuse(stage.isDueForCopy(table), interruptions);
        List<Flaw> flaws =
                new ArrayList<>(streams.get(table).judge(stage.source().takeHistory(table), appended, excuse));
        long vanished = mirror.vanishedEntries();
        if (vanished != 0) {
            flaws.add(new Flaw(vanished > 0 ? Flaw.Kind.LOST : Flaw.Kind.REPEATED, "its length is off by " + vanished));
        }
        return flaws;
    }

    /** @param patient whether to wait, as for a copy after DDL, or for the other shards of a cluster */
    private List<Flaw> judgeHashes(Table table, boolean patient) {
        Map<String, Row> rows = stage.source().rows(table);
        Mirror mirror = stage.mirror(table);
        try {
            Patience.await().until(() -> !patient || mirror.hashes().equals(rows));
        } catch (ConditionTimeoutException never) {
            return Flaw.between(rows, mirror.hashes());
        }
        return patient ? judgeRebuilds(table) : Flaw.between(rows, mirror.hashes());
    }

    /** Hashes show no marker, but each copy that Millrace makes unasked is announced. */
    private List<Flaw> judgeRebuilds(Table table) {
        String entityId = stage.pipeline()
                .status(stage.entity(table))
                .required("entityId")
                .asString();
        long announced = stage.millrace()
                .api()
                .get("/notifications/count?textToSearch=copied+again&entityId=" + entityId)
                .ok()
                .json()
                .required("total")
                .asLong();
        long added = announced - rebuilds.getOrDefault(table, 0L);
        rebuilds.put(table, announced);
        return added <= 0 || stage.isDueForCopy(table) || stage.mayRebuildHashes() || table == Table.SHAPES
                ? List.of()
                : List.of(new Flaw(Flaw.Kind.UNEXPLAINED, added + " copies"));
    }
}
