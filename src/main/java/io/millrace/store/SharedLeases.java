package io.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariDataSource;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.transaction.PseudoTransactionManager;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Leases in PostgreSQL, through Spring Integration's lock repository. No statement runs in a transaction, so a replica
 * that freezes holds no row.
 */
final class SharedLeases implements Leases, AutoCloseable {
    private static final int RENEWALS_PER_LEASE = 5;

    /** A holder stops after this share of the lease time, so that what it last sent has arrived before a takeover. */
    private static final double TRUSTED_SHARE = 0.9;

    private static final Logger log = LoggerFactory.getLogger(SharedLeases.class);

    private final HikariDataSource pool;
    private final JdbcClient jdbc;
    private final DefaultLockRepository repository;
    private final Holder self;
    private final Duration leaseTime;
    private final Set<Held> held = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService renewer =
            Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("millrace-leases-"));

    /** @param pool for the leases alone, so that a busy API cannot starve their renewal */
    @SuppressWarnings("FutureReturnValueIgnored")
    SharedLeases(HikariDataSource pool, Holder self, Duration leaseTime) {
        this.pool = pool;
        this.self = self;
        this.leaseTime = leaseTime;
        jdbc = JdbcClient.create(pool);
        repository = repository(pool, self.id() + " " + self.name(), leaseTime);
        long pause = leaseTime.toMillis() / RENEWALS_PER_LEASE;
        renewer.scheduleWithFixedDelay(this::renewAll, pause, pause, TimeUnit.MILLISECONDS);
    }

    /** Spring's repository binds times from this machine's clock. COALESCE makes the database's clock count instead. */
    private static DefaultLockRepository repository(DataSource pool, String clientId, Duration leaseTime) {
        String now = "COALESCE(clock_timestamp(), ?)";
        String end = "COALESCE(clock_timestamp() + INTERVAL '" + leaseTime.toMillis() + " milliseconds', ?)";
        DefaultLockRepository repository = new DefaultLockRepository(pool, clientId);
        repository.setPrefix("replica_");
        repository.setInsertQuery("INSERT INTO replica_lock (region, lock_key, client_id, created_date, expired_after)"
                + " VALUES (?, ?, ?, " + now + ", " + end + ") ON CONFLICT DO NOTHING");
        repository.setUpdateQuery("UPDATE replica_lock SET client_id = ?, expired_after = " + end
                + " WHERE region = ? AND lock_key = ? AND (client_id = ? OR expired_after < " + now + ")");
        repository.setRenewQuery("UPDATE replica_lock SET expired_after = " + end
                + " WHERE region = ? AND lock_key = ? AND client_id = ?");
        repository.setTransactionManager(new PseudoTransactionManager());
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        return repository;
    }

    @Override
    public boolean areShared() {
        return true;
    }

    @Override
    public Duration leaseTime() {
        return leaseTime;
    }

    @Override
    public Holder self() {
        return self;
    }

    @Override
    public Optional<Lease> tryAcquire(String name) {
        long askedAt = System.nanoTime();
        // The name is encoded, so that any name is safe inside the SQL of sqlCondition().
        String key = URLEncoder.encode(name, UTF_8);
        if (!repository.acquire(key, leaseTime)) {
            return Optional.empty();
        }
        Held lease = new Held(key, askedAt);
        held.add(lease);
        return Optional.of(lease);
    }

    @Override
    public List<Grant> grants() {
        return jdbc.sql("SELECT lock_key, client_id, expired_after < clock_timestamp() FROM replica_lock")
                .query((row, index) -> {
                    String[] client = row.getString(2).split(" ", 2);
                    return new Grant(
                            URLDecoder.decode(row.getString(1), UTF_8),
                            new Holder(client[1], client[0]),
                            row.getBoolean(3));
                })
                .list();
    }

    @Override
    public void forgetExpired(String name) {
        jdbc.sql("DELETE FROM replica_lock WHERE lock_key = ? AND expired_after < clock_timestamp()")
                .param(URLEncoder.encode(name, UTF_8))
                .update();
    }

    private void renewAll() {
        try {
            held.removeIf(lease -> !lease.renew());
        } catch (RuntimeException | OutOfMemoryError failure) {
            // If this goes on until a lease is lost, the holder of that lease reports it.
            log.debug("The leases could not be renewed.", failure);
        }
    }

    @Override
    public void close() {
        renewer.shutdownNow();
        pool.close();
    }

    private final class Held implements Lease {
        private final String key;
        private volatile long trustedUntil;
        private volatile boolean lost;
        private volatile boolean unnoticed;

        Held(String key, long askedAt) {
            this.key = key;
            trustFrom(askedAt);
        }

        /** The time counts from before the statement was sent, so the lease never ends later here than in the store. */
        private void trustFrom(long askedAt) {
            trustedUntil = askedAt + (long) (leaseTime.toNanos() * TRUSTED_SHARE);
        }

        boolean renew() {
            long askedAt = System.nanoTime();
            if (isHeld() && repository.renew(key, leaseTime)) {
                trustFrom(askedAt);
            } else {
                if (isHeld()) {
                    unnoticed = true;
                }
                lost = true;
            }
            return !lost;
        }

        @Override
        public boolean isHeld() {
            if (System.nanoTime() - trustedUntil >= 0) {
                lost = true;
            }
            return !lost;
        }

        @Override
        public void confirm() {
            renew();
            require();
        }

        @Override
        public boolean wasLostUnnoticed() {
            return unnoticed;
        }

        @Override
        public String holder() {
            return self.id();
        }

        @Override
        public String sqlCondition() {
            return "EXISTS (SELECT 1 FROM replica_lock WHERE lock_key = '" + key + "' AND starts_with(client_id, '"
                    + self.id() + " ') FOR SHARE)";
        }

        @Override
        public void close() {
            boolean wasHeld = isHeld();
            lost = true;
            held.remove(this);
            try {
                // A lost lease is not deleted: it expires by itself, and the store may be down.
                if (wasHeld) {
                    repository.delete(key);
                }
            } catch (DataAccessException failure) {
                log.debug("A lease could not be given up, and will run out instead.", failure);
            }
        }
    }
}
