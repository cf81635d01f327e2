package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Scenario;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

final class Metrics {
    private Metrics() {}

    /** Returns the metric's first sample for the scenario's pipeline. */
    static int of(Scenario scenario, String name) {
        Matcher sample = Pattern.compile(name + "\\{.*" + scenario.pipeline().id() + ".*} (.*)")
                .matcher(scenario.api().get("/metrics").body());
        assertThat(sample.find()).isTrue();
        return (int) Double.parseDouble(sample.group(1));
    }
}
