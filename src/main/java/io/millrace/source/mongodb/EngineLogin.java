package io.millrace.source.mongodb;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.mongodb.MongoClientSettings;
import io.debezium.config.Configuration;
import io.debezium.connector.mongodb.connection.MongoDbAuthProvider;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/**
 * Gives the connector's clients the login and TLS of ours, so that no secret becomes a property or a file. The connector
 * makes this class by its name, so the server is handed over by a ticket.
 */
public final class EngineLogin implements MongoDbAuthProvider {
    static final String TICKET = "millrace.ticket";

    private static final Map<String, MongoConnection> SERVERS =
            Caffeine.newBuilder().weakValues().<String, MongoConnection>build().asMap();

    private String ticket = "";

    static String admit(MongoConnection connection) {
        SERVERS.values().remove(connection);
        String ticket = UUID.randomUUID().toString();
        SERVERS.put(ticket, connection);
        return ticket;
    }

    @Override
    public void init(Configuration configuration) {
        ticket = configuration.getString(TICKET);
    }

    @Override
    public MongoClientSettings.Builder addAuthConfig(MongoClientSettings.Builder settings) {
        return Objects.requireNonNull(SERVERS.get(ticket)).configure(settings);
    }
}
