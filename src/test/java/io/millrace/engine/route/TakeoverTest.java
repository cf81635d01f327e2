package io.millrace.engine.route;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Position;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Intent;
import io.millrace.model.pipeline.Settings;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TakeoverTest {
    private static final Position SLOT = new Position(1, 500, 0);
    private static final Intent WITHOUT_COPY = Intent.NEW.start(false, Intent.WriteMethod.AUTOMATIC);
    private static final Assignment HEIR = assignment("t");
    private static final Map<Assignment.Key, Recipe> ROUTES = Map.of(HEIR.key(), HEIR.recipe());

    private final Takeover takeover = Takeover.NONE.with(ROUTES, SLOT);

    @Test
    void anHeirKeepsItsPositionWhenTheSlotHasMovedOn() {
        Takeover again = takeover.with(ROUTES, new Position(1, 900, 0));

        assertThat(again.startOf(HEIR)).contains(SLOT);
        assertThat(again.floor()).contains(SLOT);
    }

    @Test
    void underAnotherMappingItBeginsBeforeTheJournal() {
        assertThat(takeover.startOf(assignment("renamed")).orElseThrow()).isStrictlyBetween(Position.START, SLOT);
    }

    private static Assignment assignment(String collection) {
        return NextStepTest.assignment(AgentKind.REDIS_STREAMS, WITHOUT_COPY, collection, Settings.NONE);
    }
}
