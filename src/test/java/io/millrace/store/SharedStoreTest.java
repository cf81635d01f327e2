package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.route.SyncStateStore;
import io.millrace.engine.route.SyncStateTable;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.SharedStore;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Secret;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** What only a store in PostgreSQL has to get right. */
@Tag("slow")
class SharedStoreTest {
    private static final Duration LEASE_TIME = Duration.ofSeconds(2);

    @TempDir
    private Path folder;

    @AutoClose
    private final SharedStore shared = new SharedStore();

    @Test
    void replicasThatOpenAnEmptyStoreAtOnceAgreeOnItsSecrets() {
        List<Secret> secrets = together(3, () -> {
            try (OpenStore store = open()) {
                return store.vault("key").installationSecret("token-key");
            }
        });

        assertThat(secrets).hasSize(3).containsOnly(secrets.get(0));
    }

    @Test
    void aLeaseIsRenewedUntilItIsGivenUp() {
        try (OpenStore store = open()) {
            Leases a = store.leases("a", Duration.ofSeconds(5));
            Leases b = store.leases("b", LEASE_TIME);
            Lease lease = a.tryAcquire("it's mine").orElseThrow();
            String end = shared.database().value("SELECT expired_after FROM replica_lock");

            Waits.await()
                    .until(() -> !shared.database()
                            .value("SELECT expired_after FROM replica_lock")
                            .equals(end));
            assertThat(b.tryAcquire("it's mine")).isEmpty();
            assertThat(b.grants()).containsExactly(new Leases.Grant("it's mine", a.self(), false));

            lease.close();
            assertThatThrownBy(lease::confirm).hasMessageContaining("lost its lease");
            assertThat(lease.wasLostUnnoticed()).isFalse();
            assertThat(b.tryAcquire("it's mine")).isPresent();
        }
    }

    @Test
    void aHolderWhoseLeaseRanOutCannotWriteBeforeItHasNoticed() {
        try (OpenStore store = open()) {
            SyncStateTable state = new SyncStateTable(store.jdbc());
            Lease old = store.leases("a", Duration.ofHours(1)).tryAcquire("p").orElseThrow();
            SyncStateStore deposed = new SyncStateStore(state, "p", old);
            shared.database().execute("UPDATE replica_lock SET expired_after = now()");
            new SyncStateStore(
                            state,
                            "p",
                            store.leases("b", Duration.ofHours(1))
                                    .tryAcquire("p")
                                    .orElseThrow())
                    .remember("the heir's");

            assertThat(old.isHeld()).isTrue();
            assertThatThrownBy(() -> deposed.remember("late")).hasMessageContaining("lost its lease");
            state.forgetPipeline("p", old);
            assertThat(new SyncStateStore(state, "p", old).recall()).contains("the heir's");
            assertThatThrownBy(old::confirm).hasMessageContaining("lost its lease");
            assertThat(old.isHeld()).isFalse();
            assertThat(old.wasLostUnnoticed()).isTrue();
        }
    }

    @Test
    void aLockKeepsOutOtherReplicasButNotItsOwnThread() {
        try (OpenStore store = open()) {
            store.jdbc().sql("CREATE TABLE counted AS SELECT 0 AS n").update();

            together(3, () -> {
                Locks locks = store.locks();
                for (int round = 0; round < 5; round++) {
                    locks.run("count", () -> {
                        int seen = locks.call(
                                "count",
                                () -> store.jdbc()
                                        .sql("SELECT n FROM counted, pg_sleep(0.01)")
                                        .query(Integer.class)
                                        .single());
                        store.jdbc()
                                .sql("UPDATE counted SET n = ?")
                                .param(seen + 1)
                                .update();
                    });
                }
                return true;
            });

            assertThat(shared.database().number("SELECT n FROM counted")).isEqualTo(15);
        }
    }

    @Test
    void aReplicaThatStandsStillInATransactionLosesItAndTheOthersGoOn() {
        try (OpenStore store = open()) {
            PipelineStore frozen = store.pipelines();
            PipelineStore other = store.pipelines();
            frozen.add(named("first"));

            assertThatThrownBy(() -> frozen.update("p", pipeline -> {
                        together(1, () -> other.update("p", same -> named("the other's")));
                        return named("late");
                    }))
                    .isInstanceOfAny(DataAccessException.class, TransactionException.class);

            assertThat(frozen.get("p").name()).isEqualTo("the other's");
        }
    }

    @Test
    void aStoreThatCannotServeIsRefusedWithItsCauseAndNoPassword() {
        StoreLocation good = OpenStore.locationOf(shared);
        assertThatThrownBy(() -> new StoreConfiguration()
                        .folderLock(new StoreProperties(folder.toString(), "", "", LEASE_TIME), good))
                .hasMessageContaining("MILLRACE_STORAGE_KEY is not");
        assertThatThrownBy(() -> new OpenStore(
                        folder, new StoreLocation(shared.database().connectionString(), "", "")))
                .hasMessageContaining("not a JDBC URL")
                .hasMessageNotContaining(PostgresServer.PASSWORD);
        assertThatThrownBy(() -> new OpenStore(folder, new StoreLocation(good.url(), good.username(), "wrong")))
                .hasMessageContaining("password authentication failed");
        shared.database().execute("CREATE TABLE orders (id int)");
        assertThatThrownBy(this::open).hasMessageContaining("tables of another application");
    }

    private OpenStore open() {
        return new OpenStore(folder, OpenStore.locationOf(shared));
    }

    private static Pipeline named(String name) {
        return new Pipeline("p", name, "", List.of(), List.of(), Map.of());
    }

    private static <T> List<T> together(int threads, Supplier<T> work) {
        List<CompletableFuture<T>> running = IntStream.range(0, threads)
                .mapToObj(thread -> CompletableFuture.supplyAsync(work, task -> new Thread(task).start()))
                .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }
}
