package io.millrace.transform;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The service's settings for expressions. {@link #toString} leaves out the secret key.
 *
 * @param pluginDir the folder of the plug-in jars; empty for no plug-ins
 * @param hashKey the key of {@code hmac()}; empty if there is none, which disables that function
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
