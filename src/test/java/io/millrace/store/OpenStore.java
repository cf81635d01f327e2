package io.millrace.store;

import com.zaxxer.hikari.HikariDataSource;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.SharedStore;
import io.millrace.service.NotificationService;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.flywaydb.core.Flyway;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** A store's database, opened as the service opens it. */
public final class OpenStore implements AutoCloseable {
    private static final StoreConfiguration CONFIGURATION = new StoreConfiguration();

    /** Deriving a key is slow by design, so the pipelines of all stores are sealed with the first one's. */
    private static Vault forPipelines;

    private final DataFolder folder;
    private final StoreLocation location;
    private final HikariDataSource pool;
    private final List<Runnable> closers = new CopyOnWriteArrayList<>();

    public enum Kind {
        SQLITE,
        POSTGRESQL
    }

    OpenStore(Path path, StoreLocation location) {
        this.location = location;
        folder = new DataFolder(path);
        pool = CONFIGURATION.dataSource(folder, location);
        closers.add(pool::close);
        CONFIGURATION.migration().migrate(Flyway.configure().dataSource(pool).load());
    }

    /** SQLite's, in that folder. */
    public static OpenStore in(Path path) {
        return new OpenStore(path, new StoreLocation("", "", ""));
    }

    /** PostgreSQL's is a new database, which closing drops. */
    public static OpenStore of(Kind kind, Path path) {
        if (kind == Kind.SQLITE) {
            return in(path);
        }
        SharedStore shared = new SharedStore();
        OpenStore store = new OpenStore(path, locationOf(shared));
        store.closers.add(shared::close);
        return store;
    }

    static StoreLocation locationOf(SharedStore shared) {
        return new StoreLocation(
                shared.url(shared.database().server().address()), PostgresServer.USER, PostgresServer.PASSWORD);
    }

    public JdbcClient jdbc() {
        return JdbcClient.create(pool);
    }

    public TransactionTemplate transactions() {
        return new TransactionTemplate(CONFIGURATION.transactionManager(pool, location));
    }

    /** @param givenKey empty for the one in the folder */
    public Vault vault(String givenKey) {
        return Vault.open(jdbc(), folder, givenKey);
    }

    /** Each call gives that of another replica. */
    public PipelineStore pipelines() {
        return new JdbcPipelineStore(jdbc(), transactions(), vaultForPipelines(), event -> {});
    }

    public NotificationService notifications() {
        return new NotificationService(jdbc(), transactions(), pipelines());
    }

    /** Each call gives those of another replica. */
    public Leases leases(String replica, Duration leaseTime) {
        Leases leases = CONFIGURATION.leases(location, new StoreProperties("", "", replica, leaseTime));
        if (leases instanceof SharedLeases shared) {
            closers.add(0, shared::close);
        }
        return leases;
    }

    /** Each call gives those of another replica. In SQLite, which has only one, they do not hold against each other. */
    public Locks locks() {
        return new Locks(leases("replica", Duration.ofSeconds(10)));
    }

    Vault vaultForPipelines() {
        synchronized (OpenStore.class) {
            if (forPipelines == null) {
                forPipelines = vault("");
            }
            return forPipelines;
        }
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
        closers.clear();
    }
}
