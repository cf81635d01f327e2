package io.millrace.store;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The settings of the store and of this replica.
 *
 * @param storageKey empty to use the one in the data folder
 * @param replicaName empty for the host's name
 */
@ConfigurationProperties("millrace")
record StoreProperties(
        @DefaultValue("data") String dataDir,
        @DefaultValue("") String storageKey,
        @DefaultValue("") String replicaName,

        @DefaultValue("10s") @DurationUnit(ChronoUnit.SECONDS)
        Duration leaseTime) {
    StoreProperties {
        if (leaseTime.toSeconds() < 2) {
            throw new IllegalArgumentException("MILLRACE_LEASE_TIME must be at least 2s.");
        }
    }

    String nameOfReplica() {
        if (!replicaName.isBlank()) {
            return replicaName.strip();
        }
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException nameless) {
            return "millrace";
        }
    }

    Path folder() {
        return Path.of(dataDir.isBlank() ? "data" : dataDir).toAbsolutePath().normalize();
    }

    @Override
    public String toString() {
        return "StoreProperties[" + dataDir + "]";
    }
}
