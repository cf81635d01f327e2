package io.millrace.engine.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.route.CopyReason.Kind;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Intent;
import io.millrace.model.pipeline.Intent.WriteMethod;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Naming;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.Footprint;
import io.millrace.redis.Progress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NextStepTest {
    private static final long COPY = 7;
    private static final Intent RUN = Intent.NEW.start(null, WriteMethod.AUTOMATIC);
    private static final Assignment HASHES = assignment(AgentKind.REDIS, RUN, "t", Settings.NONE);
    private static final Assignment STREAM = assignment(AgentKind.REDIS_STREAMS, RUN, "t", Settings.NONE);
    private static final Progress PARKED = new Progress.Parked(COPY, Position.START);
    private static final CopyReason GAP = new CopyReason(Kind.HISTORY_LOST, "A gap.");

    @Test
    void onlyACopyThatRedisHasInFullIsFollowed() {
        assertThat(step(HASHES, finished(HASHES), PARKED, null)).isEqualTo("Deliver");
        assertThat(step(HASHES, null, null, null)).isEqualTo("REQUESTED");
        assertThat(step(HASHES, begun(HASHES, CopyReason.REQUESTED), new Progress.Copying(COPY, 3), null))
                .isEqualTo("REQUESTED");
        assertThat(step(HASHES, finished(HASHES), null, null)).isEqualTo("TARGET_LOST");
        assertThat(step(HASHES, finished(HASHES), new Progress.Copying(COPY, 3), null))
                .isEqualTo("TARGET_LOST");
        assertThat(step(HASHES, finished(HASHES), new Progress.Parked(COPY - 1, Position.START), null))
                .isEqualTo("TARGET_LOST");
    }

    @Test
    void aHeldEntityIsNotMendedUntilItIsStarted() {
        Assignment held = assignment(AgentKind.REDIS, RUN.stop(), "t", Settings.NONE);
        assertThat(step(held, finished(HASHES), null, GAP)).isEqualTo("Hold");
    }

    @Test
    void anEntityThatSkippedItsFirstCopyDoesNotSkipOneThatMendsLostHistory() {
        Assignment fromNow =
                assignment(AgentKind.REDIS, Intent.NEW.start(false, WriteMethod.AUTOMATIC), "t", Settings.NONE);
        assertThat(step(fromNow, null, null, null)).isEqualTo("FROM_NOW");
        assertThat(step(fromNow, finished(fromNow), PARKED, GAP)).isEqualTo("HISTORY_LOST");
        assertThat(step(fromNow, begun(fromNow, GAP), PARKED, null)).isEqualTo("OUTDATED");
    }

    @Test
    void aStreamOfEventsIsNeverCopiedUnasked() {
        Intent fromNow = Intent.NEW.start(false, WriteMethod.AUTOMATIC);
        Assignment events = assignment(AgentKind.REDIS_STREAMS, fromNow, "t", Settings.NONE);
        CopyRecord withoutRows = begun(events, CopyReason.FROM_NOW).finished();

        assertThat(step(events, withoutRows, PARKED, GAP)).isEqualTo("Stop");
        assertThat(step(events, withoutRows, null, null)).isEqualTo("Stop");
        assertThat(step(events, null, PARKED, CopyReason.STORE_REBUILT)).isEqualTo("Stop");
        assertThat(step(events, null, PARKED, null)).isEqualTo("FROM_NOW");
        // How it was last resumed does not change what a stream is.
        assertThat(step(STREAM, withoutRows, PARKED, GAP)).isEqualTo("Stop");
        assertThat(step(events, finished(STREAM), PARKED, GAP)).isEqualTo("HISTORY_LOST");
    }

    @Test
    void aChangedMappingCopiesAMirrorAndNotAStream() {
        assertThat(step(assignment(AgentKind.REDIS, RUN, "other", Settings.NONE), finished(HASHES), PARKED, null))
                .isEqualTo("OUTDATED");
        assertThat(step(
                        assignment(AgentKind.REDIS_STREAMS, RUN, "other", Settings.NONE),
                        finished(STREAM),
                        PARKED,
                        null))
                .isEqualTo("Deliver");
    }

    @Test
    void aStreamWithoutMarkersStopsWhereHistoryIsLost() {
        Settings unmarked = Settings.NONE.with(Setting.EMIT_TRUNCATE_MARKERS, false);
        assertThat(step(assignment(AgentKind.REDIS_STREAMS, RUN, "t", unmarked), finished(STREAM), PARKED, GAP))
                .isEqualTo("Stop");
        assertThat(step(
                        assignment(AgentKind.REDIS_STREAMS, RUN, "t", unmarked),
                        begun(STREAM, CopyReason.REQUESTED).writing(),
                        null,
                        null))
                .isEqualTo("Stop");
        assertThat(step(STREAM, finished(STREAM), PARKED, GAP)).isEqualTo("HISTORY_LOST");
    }

    @Test
    void aCopyAfterAnUnfinishedOneSweepsEvenIfAskedOnlyToOverwrite() {
        Assignment upsert = assignment(AgentKind.REDIS, RUN.redo(true, WriteMethod.OVERWRITE), "t", Settings.NONE);
        Footprint footprint = footprint(upsert);
        CopyRecord unfinished = begun(HASHES, CopyReason.REQUESTED);
        assertThat(new CopyOrder(8, upsert, CopyReason.REQUESTED, unfinished, List.of(), true, true, 0)
                        .sweeps(footprint))
                .containsExactly(footprint);
        assertThat(new CopyOrder(8, upsert, CopyReason.REQUESTED, unfinished.finished(), List.of(), true, true, 0)
                        .sweeps(footprint))
                .isEmpty();
    }

    private static String step(Assignment wanted, CopyRecord record, Progress progress, CopyReason finding) {
        NextStep step = NextStep.of(wanted, record, progress, finding, true);
        return step instanceof NextStep.Copy copy
                ? copy.reason().kind().name()
                : step.getClass().getSimpleName();
    }

    private static CopyRecord finished(Assignment assignment) {
        return begun(assignment, CopyReason.REQUESTED).finished();
    }

    private static CopyRecord begun(Assignment assignment, CopyReason reason) {
        return new CopyOrder(COPY, assignment, reason, null, List.of(), false, true, 0)
                .record(footprint(assignment), Map.of(), null, null);
    }

    private static Footprint footprint(Assignment assignment) {
        return Footprint.of(assignment.destination(), new RowShape(List.of(), List.of()));
    }

    static Assignment assignment(AgentKind kind, Intent intent, String collection, Settings settings) {
        Mapping mapping = new Mapping(1, Mapping.Selection.ALL_BUT_LISTED, List.of(), List.of(), List.of());
        Route route = new Route(
                "target", Naming.of("public", collection), mapping, Set.of(Operation.values()), settings, List.of());
        Entity entity = new Entity("entity", "t", new TableName("public", "t"), false, List.of(route), intent);
        Agent target = new Agent("target", kind, "", null, Settings.NONE);
        return Assignment.partsOf(
                        new Pipeline("p", "p", "", List.of(target), List.of(entity), Map.of()), entity, route, target)
                .get(0);
    }
}
