package io.millrace.pipeline.store;

import com.zaxxer.hikari.HikariDataSource;
import io.millrace.change.Problem;
import io.millrace.pipeline.DataFolder;
import java.io.IOException;
import java.nio.file.Path;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;

@Configuration(proxyBeanMethods = false)
class StoreConfiguration {
    @Bean
    FolderLock folderLock(StoreProperties properties, Environment environment) {
        if (!environment.getProperty("spring.datasource.url", "").isBlank()) {
            throw new Problem(
                            Problem.Code.NOT_SUPPORTED,
                            "SPRING_DATASOURCE_URL is set, but the store can only be the one in the data folder.",
                            "Unset SPRING_DATASOURCE_URL.")
                    .exception();
        }
        return FolderLock.take(properties.folder());
    }

    @Bean
    DataFolder dataFolder(FolderLock lock) {
        return lock.folder();
    }

    @Bean
    HikariDataSource dataSource(DataFolder folder) {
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
