package io.millrace.source.mongodb;

import io.debezium.config.Configuration;
import io.debezium.connector.mongodb.MongoDbConnector;
import org.apache.kafka.common.config.ConfigValue;

/**
 * Debezium's connector without its look at the server, which {@link MongoDialect} has just taken. It would refuse a
 * connection to one member, and a database that has been dropped.
 */
public final class EngineConnector extends MongoDbConnector {
    @Override
    public void validateConnection(Configuration configuration, ConfigValue verdict) {}
}
