package io.millrace.store;

import com.zaxxer.hikari.HikariDataSource;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.store.Leases.Local;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import javax.sql.DataSource;
import org.flywaydb.core.api.CoreErrorCode;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.MigrationState;
import org.springframework.boot.flyway.autoconfigure.FlywayMigrationStrategy;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;

@Configuration(proxyBeanMethods = false)
class StoreConfiguration {
    @Bean
    FolderLock folderLock(StoreProperties properties, StoreLocation location) {
        if (location.shared().isPresent() && properties.storageKey().isBlank()) {
            throw Refusal.invalid(
                    "SPRING_DATASOURCE_URL is set, but MILLRACE_STORAGE_KEY is not. Replicas cannot share a key that one"
                            + " of them keeps in its data folder.",
                    "Give every replica the same MILLRACE_STORAGE_KEY, such as the output of openssl rand -hex 32.");
        }
        return FolderLock.take(properties.folder());
    }

    @Bean
    DataFolder dataFolder(FolderLock lock) {
        return lock.folder();
    }

    @Bean
    HikariDataSource dataSource(DataFolder folder, StoreLocation location) {
        location.shared().ifPresent(PostgresStore::check);
        return location.shared()
                .map(store -> store.pool("store", 10, Duration.ofSeconds(30)))
                .orElseGet(() -> sqlite(folder));
    }

    @Bean
    JdbcTransactionManager transactionManager(DataSource pool, StoreLocation location) {
        return location.shared().isPresent() ? PostgresStore.transactions(pool) : new JdbcTransactionManager(pool);
    }

    @Bean
    FlywayMigrationStrategy migration() {
        return flyway -> {
            try {
                flyway.migrate();
            } catch (FlywayException failure) {
                String cause = failure.getErrorCode() == CoreErrorCode.NON_EMPTY_SCHEMA_WITHOUT_SCHEMA_HISTORY_TABLE
                        ? "its schema has tables of another application."
                        : NestedExceptionUtils.getMostSpecificCause(failure).getMessage();
                throw new Problem(
                                Problem.Code.PERMISSION,
                                "The store cannot be set up: " + cause,
                                "It needs a data folder that can be written to or, with SPRING_DATASOURCE_URL, a database"
                                        + " of its own on a primary, which its account owns.")
                        .exception(failure);
            }
            // Flyway itself lets migrations that it does not know pass.
            if (flyway.info().current().getState() == MigrationState.FUTURE_SUCCESS) {
                throw new Problem(
                                Problem.Code.NOT_SUPPORTED,
                                "The store was written by a later version of Millrace.",
                                "Run that version, or restore a backup from before the upgrade.")
                        .exception();
            }
        };
    }

    @Bean
    @DependsOnDatabaseInitialization
    Leases leases(StoreLocation location, StoreProperties properties) {
        Leases.Holder self =
                new Leases.Holder(properties.nameOfReplica(), UUID.randomUUID().toString());
        Duration time = properties.leaseTime();
        return location.shared()
                .<Leases>map(store -> new SharedLeases(store.pool("leases", 3, time.dividedBy(2)), self, time))
                .orElseGet(() -> new Local(self, time));
    }

    private static HikariDataSource sqlite(DataFolder folder) {
        SQLiteConfig config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.enforceForeignKeys(true);
        config.setBusyTimeout(30_000);
        // A transaction that reads first and writes later would fail at once, not wait, if another wrote in between.
        config.setTransactionMode(SQLiteConfig.TransactionMode.IMMEDIATE);
        SQLiteDataSource sqlite = new SQLiteDataSource(config);
        sqlite.setUrl("jdbc:sqlite:" + storeFile(folder).toUri());

        HikariDataSource pool = new HikariDataSource();
        pool.setPoolName("store");
        pool.setDataSource(sqlite);
        pool.setMaximumPoolSize(4);
        return pool;
    }

    @Bean
    Vault vault(JdbcClient jdbc, DataFolder folder, StoreProperties properties) {
        return Vault.open(jdbc, folder, properties.storageKey());
    }

    private static Path storeFile(DataFolder folder) {
        try {
            return FolderLock.privateFile(folder.path().resolve("store.db"));
        } catch (IOException failure) {
            throw FolderLock.unusable(folder.path(), failure);
        }
    }
}
