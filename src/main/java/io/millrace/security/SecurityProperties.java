package io.millrace.security;

import io.millrace.model.pipeline.Secret;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The secrets that the environment gives for access. Each is empty unless it is set. */
@ConfigurationProperties("millrace")
record SecurityProperties(
        @DefaultValue("") String adminPassword,
        @DefaultValue("") String metricsToken) {
    @Override
    public String toString() {
        return Secret.HIDDEN;
    }
}
