package io.millrace.service.validation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Operation;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class KeyValidatorTest {
    private static final PipelineFiles NO_FILES = id -> Optional.empty();
    private static final Column ID = new Column(1, "id", DataType.INT, "int4", true);

    @Test
    void whatAnEarlierReleaseStoredKeepsItsKeysIsNamedAndBlocksNoOtherChange() {
        Entity stored = entity("a", "t", KeyNaming.of("${tenant}", "{id}"));
        Pipeline one = pipeline("one", stored);
        List<Pipeline> all = List.of(one, pipeline("other", stored));

        assertThat(streamOf(one)).isEqualTo("${tenant}:{id}");
        assertThat(KeyValidator.faults(one, all).values().toString())
                .contains("variable 'tenant'", "column 'id'", "Two entities named 't'");

        KeyValidator.check(pipeline("one", stored, entity("b", "u", KeyNaming.of("s", "u"))), one, all, NO_FILES);
        assertThatThrownBy(() -> KeyValidator.check(
                        pipeline("one", stored, entity("b", "u", KeyNaming.of("s", "{id}"))), one, all, NO_FILES))
                .hasMessageContaining("of 'u' has braces");
    }

    @Test
    void aPipelineThatLeftItsFileYieldsItsStreamAndCannotComeBackToIt() {
        Pipeline gone = pipeline("gone", entity("a", "t", KeyNaming.of("s", "t")));
        Pipeline renamed = pipeline("renamed", entity("b", "t", KeyNaming.of("s", "t")));
        PipelineFiles files = id -> Optional.of(new PipelineFiles.Origin("shop.yaml", id.equals("gone")));

        KeyValidator.check(renamed, pipeline("renamed"), List.of(gone), files);

        assertThatThrownBy(() -> KeyValidator.check(gone, gone, List.of(gone, renamed), files))
                .hasMessageContaining("Two entities named 't'");
    }

    @Test
    void aTablesOwnNameStaysText() {
        Pipeline odd = pipeline("one", entity("a", "${app}{id}", KeyNaming.of("public", "${app}{id}")));

        assertThat(KeyValidator.faults(odd, List.of())).isEmpty();
        assertThat(streamOf(odd)).isEqualTo("public:${app}{id}");
    }

    private static String streamOf(Pipeline pipeline) {
        return RoutePart.partsOf(pipeline, pipeline.entities().get(0))
                .findFirst()
                .orElseThrow()
                .destination()
                .streamKey();
    }

    private static Entity entity(String id, String table, KeyNaming naming) {
        Mapping mapping = new Mapping(1, Mapping.Selection.ALL_BUT_LISTED, List.of(), List.of(), List.of(ID));
        Route route = new Route("streams", naming, mapping, EnumSet.allOf(Operation.class), Settings.NONE, List.of());
        return new Entity(
                id,
                "",
                table,
                new TableName("public", table),
                false,
                List.of(route),
                DesiredState.NEW,
                List.of(new Entity.SavedColumn(ID, false)));
    }

    private static Pipeline pipeline(String id, Entity... entities) {
        Credentials redis = new Credentials(
                "", List.of(new Credentials.Address("localhost", 6379)), "0", "", Secret.NONE, Tls.OFF, Settings.NONE);
        Agent streams = new Agent("streams", AgentKind.REDIS_STREAMS, "", redis, Settings.NONE);
        return new Pipeline(id, id, "", List.of(streams), List.of(entities), Map.of("app", "shop"));
    }
}
