package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Scenario;

public final class Notifications {
    private Notifications() {}

    static String all(Scenario scenario) {
        return scenario.api()
                .get("/notifications?pipelineId=" + scenario.pipeline().id())
                .ok()
                .body();
    }

    public static void await(Scenario scenario, String level, String text) {
        scenario.await(() -> assertThat(scenario.api()
                        .get("/notifications?level=" + level + "&pipelineId="
                                + scenario.pipeline().id())
                        .ok()
                        .body())
                .contains(text));
    }
}
