package io.millrace.service.document;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class DocumentPlanTest {
    @Test
    void aDocumentThatStartsAnEntityDoesNotInheritTheReplaceOfAOneTimeCopy() {
        Pipeline stored = new Pipeline(
                "p", "p", "", List.of(), List.of(replacingOnce("started"), replacingOnce("left")), Map.of());
        DocumentPlan plan = new DocumentPlan(stored, null, null, Set.of("started"), Set.of(), Map.of(), List.of());

        assertThat(plan.sweepingLeftovers(stored).entities())
                .map(entity -> entity.desiredState().writeMethod())
                .containsExactly(WriteMethod.AUTOMATIC, WriteMethod.REPLACE);
    }

    private static Entity replacingOnce(String id) {
        DesiredState state = new Command.CopyOnce(WriteMethod.REPLACE).applyTo(DesiredState.NEW);
        return new Entity(id, "", id, new TableName("public", id), false, List.of(), state, List.of());
    }
}
