package io.millrace.demo;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.ServerPackage;
import io.millrace.fixture.SqlDatabase;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.boot.testcontainers.service.connection.ServiceConnection;
import org.springframework.boot.testcontainers.service.connection.ServiceConnectionAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.postgresql.PostgreSQLContainer;

/**
 * The demo's servers as containers, which Spring Boot starts and stops. They have an application context of their own,
 * since in Millrace's context Spring Boot would take the shop's service connection for that of the store.
 */
@ImportAutoConfiguration(ServiceConnectionAutoConfiguration.class)
final class DemoContainers {
    private static final int REDIS_PORT = 6379;

    static DemoServers start() {
        ConfigurableApplicationContext context = new SpringApplicationBuilder(DemoContainers.class)
                .web(WebApplicationType.NONE)
                .registerShutdownHook(false)
                .run();
        ScratchFolder.beforeExit(context::close);
        return context.getBean(DemoServers.class);
    }

    @Bean
    @ServiceConnection
    PostgreSQLContainer postgres() {
        return new PostgreSQLContainer(ServerPackage.POSTGRES.image())
                .withDatabaseName("shop")
                .withCommand("postgres", "-c", "wal_level=logical")
                .withCreateContainerCmdModifier(publishOnLoopback(PostgreSQLContainer.POSTGRESQL_PORT));
    }

    /** It has no service connection, as that needs Spring Boot's configuration of a single Redis, which Millrace lacks. */
    @Bean
    GenericContainer<?> redis() {
        return new GenericContainer<>(ServerPackage.REDIS.image())
                .withExposedPorts(REDIS_PORT)
                .withCreateContainerCmdModifier(publishOnLoopback(REDIS_PORT))
                .waitingFor(Wait.forLogMessage(".*Ready to accept connections.*", 1));
    }

    @Bean
    DemoServers servers(JdbcConnectionDetails shop, PostgreSQLContainer postgres, GenericContainer<?> redis) {
        Address address = Loopback.address(redis.getMappedPort(REDIS_PORT));
        return new DemoServers(
                new ConnectedDatabase(shop),
                new Credentials("redis", List.of(address), "0", "", Secret.NONE, Tls.OFF, Settings.NONE),
                "docker exec %s psql -U %s shop".formatted(postgres.getContainerId(), shop.getUsername()),
                "docker exec %s redis-cli".formatted(redis.getContainerId()));
    }

    /** Docker would otherwise publish the port on every interface. */
    private static Consumer<CreateContainerCmd> publishOnLoopback(int port) {
        return create -> create.getHostConfig()
                .withPortBindings(new PortBinding(Ports.Binding.bindIp(Loopback.HOST), ExposedPort.tcp(port)));
    }

    /** The database that a service connection leads to. */
    private record ConnectedDatabase(JdbcConnectionDetails details) implements SqlDatabase {
        @Override
        public String agentTag() {
            return "postgresql-cdc";
        }

        @Override
        public String name() {
            return url().getPath().substring(1);
        }

        @Override
        public Credentials credentials() {
            List<Address> hosts = List.of(new Address(url().getHost(), url().getPort()));
            Secret password = new Secret(details.getPassword());
            return new Credentials(name(), hosts, name(), details.getUsername(), password, Tls.OFF, Settings.NONE);
        }

        @Override
        public Connection connect() {
            try {
                return DriverManager.getConnection(details.getJdbcUrl(), details.getUsername(), details.getPassword());
            } catch (SQLException failure) {
                throw new IllegalStateException(failure);
            }
        }

        @Override
        public void close() {
            // The database ends with its container.
        }

        private URI url() {
            return URI.create(details.getJdbcUrl().substring("jdbc:".length()));
        }
    }
}
