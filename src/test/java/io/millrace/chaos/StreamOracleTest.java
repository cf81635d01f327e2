package io.millrace.chaos;

import static io.millrace.chaos.Event.Kind.DELETE;
import static io.millrace.chaos.Event.Kind.INSERT;
import static io.millrace.chaos.Event.Kind.REWRITE;
import static io.millrace.chaos.Event.Kind.TRUNCATE;
import static io.millrace.chaos.Event.Kind.UPDATE;
import static io.millrace.chaos.Flaw.Kind.LOST;
import static io.millrace.chaos.Flaw.Kind.REORDERED;
import static io.millrace.chaos.Flaw.Kind.REPEATED;
import static io.millrace.chaos.Flaw.Kind.STALE;
import static io.millrace.chaos.Flaw.Kind.UNEXPLAINED;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.chaos.StreamOracle.Excuse;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StreamOracleTest {
    private static final Row ADA = row(1, 1, "Ada");
    private static final Row BOB = row(2, 2, "Bob");
    private static final Row ADA_AGAIN = row(1, 3, "Ada L.");
    private static final Row CY = row(3, 4, "Cy");
    private static final List<Event> HISTORY = List.of(
            new Event(11, UPDATE, ADA, ADA_AGAIN),
            new Event(12, INSERT, Row.NONE, CY),
            new Event(12, DELETE, BOB, Row.NONE));

    private static final Entry UPDATED = change(UPDATE, ADA_AGAIN);
    private static final Entry INSERTED = change(INSERT, CY);
    private static final Entry DELETED = change(DELETE, Row.of(Map.of("id", "2")));
    private static final Entry MARKER = new Entry(TRUNCATE, true, "", Row.NONE, List.of());
    private static final Excuse REDO = new Excuse(true, 0);
    private static final Excuse INTERRUPTED_REDO = new Excuse(true, 1);

    @Test
    void everyChangeOnceAndInOrderPasses() {
        assertThat(judge(Excuse.NONE, UPDATED, INSERTED, DELETED)).isEmpty();
    }

    @Test
    void aLostEntryIsCaughtEvenIfACopyMendsTheTable() {
        assertThat(judge(Excuse.NONE, UPDATED, DELETED)).containsExactly(LOST);
        assertThat(judge(Excuse.NONE, UPDATED, INSERTED)).containsExactly(LOST);
        assertThat(judge(REDO, INSERTED, MARKER, copied(ADA_AGAIN), copied(CY))).containsExactly(LOST);
    }

    @Test
    void aRepeatedEntryIsCaught() {
        assertThat(judge(Excuse.NONE, UPDATED, UPDATED, INSERTED, DELETED)).containsExactly(REPEATED);
        assertThat(judge(Excuse.NONE, change(INSERT, BOB), UPDATED, INSERTED, DELETED))
                .containsExactly(REPEATED);
        assertThat(judge(REDO, MARKER, copied(ADA_AGAIN), copied(CY), copied(CY)))
                .containsExactly(REPEATED);
    }

    @Test
    void aReorderedEntryIsCaught() {
        assertThat(judge(Excuse.NONE, INSERTED, UPDATED, DELETED)).containsExactly(REORDERED);
    }

    @Test
    void aStaleValueIsCaught() {
        assertThat(judge(Excuse.NONE, change(UPDATE, row(1, 3, "Ada")), INSERTED, DELETED))
                .containsExactly(STALE);
    }

    @Test
    void aValueThatChangedMayNotBeCalledUnchanged() {
        Entry partial = new Entry(UPDATE, false, "1", Row.of(Map.of("id", "1", "stamp", "3")), List.of("note"));

        assertThat(judge(Excuse.NONE, partial, INSERTED, DELETED)).containsExactly(STALE);
    }

    @Test
    void aCopyIsFollowedByExactlyTheLaterChanges() {
        assertThat(judge(REDO, MARKER, copied(ADA_AGAIN), copied(BOB), INSERTED, DELETED))
                .isEmpty();
        assertThat(judge(REDO, MARKER, copied(ADA_AGAIN), copied(BOB), UPDATED, INSERTED, DELETED))
                .containsExactly(REPEATED);
        assertThat(judge(REDO, MARKER, copied(ADA), copied(BOB), INSERTED, DELETED))
                .containsExactly(LOST);
    }

    @Test
    void aCopyMayNeitherSplitATransactionNorGoBackInTime() {
        assertThat(judge(REDO, MARKER, copied(ADA_AGAIN), copied(BOB), copied(CY), DELETED))
                .contains(STALE);
        assertThat(judge(REDO, UPDATED, MARKER, copied(ADA), copied(BOB), UPDATED, INSERTED, DELETED))
                .contains(STALE);
    }

    @Test
    void onlyAnInterruptionExplainsACopyThatBreaksOff() {
        Entry[] entries = {MARKER, copied(BOB), MARKER, copied(ADA_AGAIN), copied(CY)};

        assertThat(judge(INTERRUPTED_REDO, entries)).isEmpty();
        assertThat(judge(REDO, entries)).containsExactly(UNEXPLAINED);
    }

    @Test
    void onlyAnInterruptionExplainsACopyThatGoesOnAtALaterCut() {
        Entry[] entries = {MARKER, copied(ADA), UPDATED, copied(CY)};

        assertThat(judge(INTERRUPTED_REDO, entries)).isEmpty();
        assertThat(judge(REDO, entries)).isNotEmpty();
        assertThat(judge(INTERRUPTED_REDO, MARKER, copied(ADA), UPDATED, copied(BOB), INSERTED, DELETED))
                .isEmpty();
        assertThat(judge(INTERRUPTED_REDO, MARKER, copied(ADA), UPDATED, MARKER, copied(ADA_AGAIN), copied(CY)))
                .isEmpty();
    }

    @Test
    void aResumedCopyHasEachChangeOnceOrInAnUnsentRow() {
        Map<String, List<Entry>> wrong = Map.of(
                "a sent row's change is lost", List.of(copied(ADA), copied(CY)),
                "a sent row's change is repeated", List.of(copied(ADA), UPDATED, UPDATED, copied(CY)),
                "a sent row's change is late", List.of(copied(ADA), copied(CY), UPDATED),
                "a sent row's delete is lost", List.of(copied(ADA), copied(BOB), UPDATED, copied(CY)),
                "an unsent row's change is sent", List.of(copied(ADA), UPDATED, DELETED, copied(CY)),
                "a change is also in its row", List.of(copied(ADA), UPDATED, copied(CY), INSERTED),
                "a row is sent again", List.of(copied(ADA), UPDATED, copied(ADA_AGAIN), copied(CY)),
                "the rest is missing", List.of(copied(ADA), UPDATED),
                "a transaction is split", List.of(copied(ADA), UPDATED, copied(BOB), copied(CY), DELETED));

        assertThat(wrong)
                .allSatisfy((fault, entries) -> assertThat(judge(
                                INTERRUPTED_REDO,
                                Stream.concat(Stream.of(MARKER), entries.stream())
                                        .toArray(Entry[]::new)))
                        .as(fault)
                        .isNotEmpty());
    }

    @Test
    void aCopyThatNothingCalledForIsCaught() {
        assertThat(judge(new Excuse(false, 5), MARKER, copied(ADA_AGAIN), copied(CY)))
                .containsExactly(UNEXPLAINED);
        assertThat(judge(
                        INTERRUPTED_REDO,
                        MARKER,
                        copied(ADA),
                        copied(BOB),
                        UPDATED,
                        MARKER,
                        copied(ADA_AGAIN),
                        copied(CY)))
                .containsExactly(UNEXPLAINED);
    }

    /** The entry may leave the value out, since the update kept it. But only DDL gave the row that value. */
    @Test
    void aConsumerIsStillComparedAfterDdlHasRewrittenTheRows() {
        Row rewritten = row(1, 1, "x".repeat(2000));
        Row touched = row(1, 3, "x".repeat(2000));
        List<Event> ddl = List.of(new Event(11, REWRITE, Row.NONE, rewritten));
        Entry partial = new Entry(UPDATE, false, "1", Row.of(Map.of("id", "1", "stamp", "3")), List.of("note"));
        StreamOracle oracle = afterFirstCopy();

        assertThat(oracle.judge(ddl, List.of(), Excuse.NONE)).isEmpty();
        assertThat(oracle.judge(List.of(new Event(12, UPDATE, rewritten, touched)), List.of(partial), Excuse.NONE))
                .extracting(Flaw::kind)
                .containsExactly(STALE);
    }

    @Test
    void hashesThatDifferFromTheSourceAreCaught() {
        assertThat(Flaw.between(Map.of("1", ADA_AGAIN, "3", CY), Map.of("1", ADA, "2", BOB)))
                .extracting(Flaw::kind)
                .containsExactly(LOST, STALE, STALE);
    }

    /** In a second round, after the first has copied two rows. */
    private static List<Flaw.Kind> judge(Excuse excuse, Entry... entries) {
        return afterFirstCopy().judge(HISTORY, List.of(entries), excuse).stream()
                .map(Flaw::kind)
                .toList();
    }

    private static StreamOracle afterFirstCopy() {
        StreamOracle oracle = new StreamOracle();
        List<Event> opening = List.of(new Event(10, INSERT, Row.NONE, ADA), new Event(10, INSERT, Row.NONE, BOB));
        assertThat(oracle.judge(opening, List.of(copied(ADA), copied(BOB)), REDO))
                .isEmpty();
        return oracle;
    }

    private static Row row(int id, int stamp, String note) {
        return Row.of(Map.of("id", "" + id, "stamp", "" + stamp, "note", note));
    }

    private static Entry change(Event.Kind kind, Row row) {
        return new Entry(kind, false, row.id(), row, List.of());
    }

    private static Entry copied(Row row) {
        return new Entry(INSERT, true, row.id(), row, List.of());
    }
}
