package io.millrace.pipeline.store;

import com.zaxxer.hikari.HikariDataSource;
import io.millrace.pipeline.DataFolder;
import java.nio.file.Path;
import org.flywaydb.core.Flyway;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The store's database in a folder, opened as the service opens it. */
record OpenStore(DataFolder folder, HikariDataSource pool) implements AutoCloseable {
    static OpenStore in(Path path) {
        DataFolder folder = new DataFolder(path);
        HikariDataSource pool = new StoreConfiguration().dataSource(folder);
        Flyway.configure().dataSource(pool).load().migrate();
        return new OpenStore(folder, pool);
    }

    JdbcClient jdbc() {
        return JdbcClient.create(pool);
    }

    TransactionTemplate transactions() {
        return new TransactionTemplate(new JdbcTransactionManager(pool));
    }

    Vault vault(String givenKey) {
        return Vault.open(jdbc(), folder, givenKey);
    }

    @Override
    public void close() {
        pool.close();
    }
}
