package io.millrace.transform;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * @param pluginDir empty for no plug-ins
 * @param hashKey empty if there is none, and so no {@code hmac()}
 */
@ConfigurationProperties("millrace")
public record TransformProperties(
        @DefaultValue("") String pluginDir,
        @DefaultValue("") String hashKey) {
    @Override
    public String toString() {
        return "TransformProperties[" + pluginDir + "]";
    }
}
