package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.MillraceProcess;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** Every source finds a row by a key that a user typed. */
class RowLookupIT {
    @ParameterizedTest
    @EnumSource
    void aRowIsFoundByItsKey(Sources kind) {
        try (SourceScenario trial = SourceScenario.of(kind, MillraceProcess.shared())) {
            trial.source().create("t", 2);
            trial.replicate("t");

            assertThat(verdicts(lookUp(trial, "2"))).isEqualTo("true [SAME, NEWEST_ENTRY]");
            assertThat(verdicts(lookUp(trial, "3"))).isEqualTo("false [ABSENT, NO_RECENT_ENTRY]");
            Response nonsense = lookUp(trial, "{'");
            assertThat(nonsense.status()).as(nonsense.body()).isEqualTo(400);
        }
    }

    private static Response lookUp(SourceScenario trial, String key) {
        String query = "/row?entity=" + trial.entity("t") + "&key=" + URLEncoder.encode(key, StandardCharsets.UTF_8);
        return trial.scenario().api().get(trial.scenario().pipeline().path(query));
    }

    private static String verdicts(Response answer) {
        JsonNode lookup = answer.ok().json();
        return lookup.required("exists") + " " + lookup.findValuesAsString("verdict");
    }
}
