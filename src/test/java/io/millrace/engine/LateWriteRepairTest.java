package io.millrace.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Settings;
import io.millrace.store.OpenStore;
import io.millrace.store.PipelineStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LateWriteRepairTest {
    @Test
    void theStartedEntitiesOfThatTargetAreCopiedAgainAndAHeldOneStaysHeld(@TempDir Path folder) {
        DesiredState running = new Command.Start(false, DesiredState.WriteMethod.OVERWRITE).applyTo(DesiredState.NEW);
        try (OpenStore database = OpenStore.in(folder)) {
            PipelineStore store = database.pipelines();
            store.add(new Pipeline(
                    "p",
                    "shop",
                    "",
                    List.of(
                            target("late", AgentKind.REDIS),
                            target("other", AgentKind.REDIS),
                            target("events", AgentKind.REDIS_STREAMS)),
                    List.of(
                            entity("e1", "late", running),
                            entity("e2", "late", new Command.Hold().applyTo(running)),
                            entity("e3", "late", DesiredState.NEW),
                            entity("e4", "other", running),
                            entity("e5", "events", running)),
                    Map.of()));
            LateWriteRepair lateWrites = new LateWriteRepair(store, database.notifications());

            lateWrites.suspect("p", Set.of("late", "events"));
            lateWrites.requestCopies();
            lateWrites.requestCopies();

            DesiredState again = new Command.Redo(true, DesiredState.WriteMethod.AUTOMATIC).applyTo(running);
            assertThat(store.get("p").entities())
                    .extracting(Entity::desiredState)
                    .containsExactly(again, new Command.Hold().applyTo(again), DesiredState.NEW, running, running);
        }
    }

    private static Agent target(String id, AgentKind kind) {
        return new Agent(id, kind, "", null, Settings.NONE);
    }

    private static Entity entity(String id, String targetId, DesiredState desiredState) {
        Mapping mapping = new Mapping(7, Mapping.Selection.ONLY_LISTED, List.of(), List.of(), List.of());
        Route route = new Route(targetId, KeyNaming.of("public", id), mapping, Set.of(), Settings.NONE, List.of());
        return new Entity(id, "", id, new TableName("public", id), false, List.of(route), desiredState, List.of());
    }
}
