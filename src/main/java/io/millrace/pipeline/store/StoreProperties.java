package io.millrace.pipeline.store;

import java.nio.file.Path;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** @param storageKey empty to use the one in the data folder */
@ConfigurationProperties("millrace")
record StoreProperties(
        @DefaultValue("data") String dataDir,
        @DefaultValue("") String storageKey) {
    Path folder() {
        return Path.of(dataDir.isBlank() ? "data" : dataDir).toAbsolutePath().normalize();
    }

    @Override
    public String toString() {
        return "StoreProperties[" + dataDir + "]";
    }
}
