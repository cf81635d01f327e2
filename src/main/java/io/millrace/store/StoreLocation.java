package io.millrace.store;

import java.util.Optional;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** @param url empty for the store in the data folder */
@ConfigurationProperties("spring.datasource")
record StoreLocation(
        @DefaultValue("") String url,
        @DefaultValue("") String username,
        @DefaultValue("") String password) {
    Optional<PostgresStore> shared() {
        return url.isBlank() ? Optional.empty() : Optional.of(new PostgresStore(url, username, password));
    }

    @Override
    public String toString() {
        return "StoreLocation[" + username + "]";
    }
}
