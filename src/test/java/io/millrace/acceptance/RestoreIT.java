package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.ServerPackage;
import io.millrace.fixture.SharedStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

/** The backups of docs/deployment.md, taken while the service runs, and restored after the slot and Redis have moved on. */
class RestoreIT {
    private static final String NEXT_ROW = "INSERT INTO t SELECT max(id) + 1, 'next', 0 FROM t";

    @TempDir
    Path backup;

    @Test
    void anOlderDataFolderGoesOnFromRedisOrCopiesBehindAMarker() throws IOException, SQLException {
        try (MillraceProcess millrace = MillraceProcess.start();
                Scenario shop =
                        Samples.running(Scenario.on(millrace).intoHashes().intoStreams())) {
            Path data = millrace.dataFolder();
            try (Writer application = new Writer(shop.database(), random -> NEXT_ROW)) {
                try (Connection store = DriverManager.getConnection("jdbc:sqlite:" + data.resolve("store.db"));
                        Statement statement = store.createStatement()) {
                    statement.execute("VACUUM INTO '" + backup.resolve("store.db") + "'");
                }
                Files.copy(data.resolve("storage.key"), backup.resolve("storage.key"));
                // As a snapshot of the volume would have them: older than the slot, and perhaps torn.
                FileSystemUtils.copyRecursively(data.resolve("journals"), backup.resolve("journals"));

                moveOnAndLoseTheFolder(shop, application);
                FileSystemUtils.copyRecursively(backup, data);
                millrace.restart();
                application.awaitMore(50);
            }
            assertEachRowCameOnce(shop);

            // The backup knows neither of the copies that this causes, nor that the log has started over.
            millrace.stop();
            shop.await(() -> assertThat(shop.database()
                            .column("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"
                                    + " WHERE database = current_database() AND NOT active"))
                    .hasSize(1));
            shop.sql("DELETE FROM t WHERE id > 5");
            millrace.restart();
            Samples.awaitBothMatch(shop);
            millrace.kill();
            shop.sql("DELETE FROM t WHERE id = 1");

            ScratchFolder.delete(data);
            ScratchFolder.delete(backup.resolve("journals"));
            FileSystemUtils.copyRecursively(backup, data);
            millrace.restart();

            Samples.awaitBothMatch(shop);
            shop.sql(NEXT_ROW);
            Samples.awaitBothMatch(shop);
            assertThat(Samples.story(shop.redis().entries(Samples.STREAM)))
                    .endsWith("truncate", "insert 2", "insert 3", "insert 4", "insert 5", "insert 6");
            assertThat(Notifications.all(shop))
                    .contains("the store was restored")
                    .doesNotContain("Redis has lost");
        }
    }

    @Test
    void anOlderSharedStoreGoesOnFromRedis() throws IOException, InterruptedException {
        try (SharedStore store = new SharedStore();
                Scenario shop = Samples.running(
                        Scenario.on(store.startReplica("one")).intoHashes().intoStreams())) {
            String database = "--dbname=" + store.database().connectionString();
            String dump = backup.resolve("millrace.dump").toString();
            try (Writer application = new Writer(shop.database(), random -> NEXT_ROW)) {
                run("pg_dump", "--format=custom", "--file=" + dump, database);

                moveOnAndLoseTheFolder(shop, application);
                run("pg_restore", "--clean", "--if-exists", "--single-transaction", database, dump);
                shop.millrace().restart();
                application.awaitMore(50);
            }
            assertEachRowCameOnce(shop);
        }
    }

    private static void moveOnAndLoseTheFolder(Scenario shop, Writer application) {
        application.awaitMore(50);
        Samples.awaitLogReleased(shop);
        shop.millrace().kill();
        ScratchFolder.delete(shop.millrace().dataFolder());
    }

    private static void assertEachRowCameOnce(Scenario shop) {
        Samples.awaitBothMatch(shop);
        List<String> inserts = IntStream.rangeClosed(1, (int) shop.database().number("SELECT count(*) FROM t"))
                .mapToObj(id -> "insert " + id)
                .toList();
        assertThat(Samples.story(shop.redis().entries(Samples.STREAM))).isEqualTo(inserts);
        assertThat(Notifications.all(shop)).doesNotContain("copied again");
    }

    private static void run(String client, String... arguments) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(ServerPackage.POSTGRES.commandLine(client, arguments))
                .redirectErrorStream(true)
                .start();
        List<String> output = process.inputReader().lines().toList();
        assertThat(process.waitFor()).as("%s", output).isZero();
    }
}
