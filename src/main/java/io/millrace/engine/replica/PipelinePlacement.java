package io.millrace.engine.replica;

import io.millrace.model.problem.ProblemException;
import io.millrace.store.Lease;
import io.millrace.store.Leases;
import io.millrace.store.Ownership;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Takes and releases the leases of pipelines, so that this replica runs its share of them. Any thread may read it; only
 * the scheduler's thread changes it.
 */
@Component
public class PipelinePlacement implements Ownership {
    /** How long a pipeline without an owner is left to the replica that should take it, before any replica may. */
    private static final Duration CLAIM_DELAY = Duration.ofSeconds(2);

    /** HikariCP pauses this long at most between two attempts, so replicas return from an outage this far apart. */
    private static final Duration RECONNECT_DELAY = Duration.ofSeconds(5);

    private static final String NO_FOLDER = "none";
    private static final Logger log = LoggerFactory.getLogger(PipelinePlacement.class);

    private final Leases leases;
    private final PipelineRunStore runs;
    private final JournalFolder journals;
    private final LeaseSnapshot.Member self;
    private final DiskHealth diskHealth;
    private final Map<String, Lease> held = new ConcurrentHashMap<>();
    private final Map<String, Vacancy> vacancies = new ConcurrentHashMap<>();
    private volatile LeaseSnapshot leaseSnapshot = LeaseSnapshot.EMPTY;
    private @Nullable Lease membership;
    private long graceUntilNanos = System.nanoTime();

    PipelinePlacement(Leases leases, PipelineRunStore runs, JournalFolder journals) {
        this.leases = leases;
        this.runs = runs;
        this.journals = journals;
        self = new LeaseSnapshot.Member(leases.self(), journals.id());
        diskHealth = new DiskHealth(leases, journals);
    }

    @Override
    public boolean owns(String pipelineId) {
        Lease lease = held.get(pipelineId);
        return !leases.areShared() || (lease != null && lease.isHeld());
    }

    /** Returns the name of the pipeline's owner, as of the last time that the leases were read. */
    public @Nullable String ownerOf(String pipelineId) {
        if (owns(pipelineId)) {
            return self.holder().name();
        }
        Leases.Holder owner = leaseSnapshot.owners().get(pipelineId);
        return owner == null || owner.equals(self.holder()) ? null : owner.name();
    }

    /** Returns when this replica first saw that the pipeline has no owner. */
    public Optional<Instant> vacantSince(String pipelineId) {
        return Optional.ofNullable(vacancies.get(pipelineId)).map(Vacancy::since);
    }

    public LeaseSnapshot readLeases() {
        return leases.areShared()
                ? LeaseSnapshot.of(leases.grants())
                : new LeaseSnapshot(List.of(self), Map.of(), Set.of(), List.of());
    }

    /**
     * Returns this replica's leases by pipeline id. A lease that was lost stays here until it is {@linkplain #release
     * released}.
     */
    public Map<String, Lease> held() {
        return Map.copyOf(held);
    }

    /**
     * Takes this replica's share of the pipelines that have no owner, including deleted ones that have leftovers.
     *
     * @return whether it took any
     */
    public boolean takeShare(Collection<String> pipelineIds) {
        join();
        Map<String, String> folders = runs.journalFolders();
        leaseSnapshot = readLeases();

        Set<String> vacant = new TreeSet<>(pipelineIds);
        vacant.addAll(folders.keySet());
        vacant.removeIf(id -> ownerOf(id) != null && (leases.areShared() || held.containsKey(id)));
        vacancies.keySet().retainAll(vacant);
        // The expired leases of pipelines without an owner are kept, to show that those pipelines were lost and not
        // handed over.
        Set<String> wanted = vacant.stream().map(LeaseSnapshot::leaseOf).collect(Collectors.toSet());
        leaseSnapshot.expired().stream().filter(name -> !wanted.contains(name)).forEach(leases::forgetExpired);
        PipelineShares shares = shares();
        List<String> ours = vacant.stream()
                .filter(id -> !held.containsKey(id) && isOurs(id, folders.get(id), shares))
                .toList();
        int before = held.size();
        ProblemException failure = null;
        for (String pipelineId : ours) {
            try {
                take(pipelineId);
            } catch (ProblemException ofThisOne) {
                failure = ofThisOne;
            }
        }
        if (failure != null) {
            throw failure;
        }
        if (leases.areShared()) {
            journals.deleteAllBut(id -> held.containsKey(id) || journals.isNamedBy(folders.get(id)));
        }
        return held.size() > before;
    }

    /** Returns whether another replica should take one of this replica's pipelines. */
    public boolean hasTooMany() {
        return vacancies.isEmpty() && shares().hasTooMany(self.holder().id());
    }

    /** Reports whether some journal of this replica keeps failing. It is called only with a shared store. */
    public void reviewDiskHealth(boolean journalFails) {
        diskHealth.review(journalFails);
    }

    /** Returns whether this replica cannot write journals while another can. This replica then takes no pipeline. */
    public boolean isUnfit() {
        return !candidates().contains(self);
    }

    /**
     * Gives up a pipeline for another replica to take. Its workers must have stopped, and its journal must not be
     * needed.
     */
    public void handOver(String pipelineId, Lease lease) {
        runs.setJournalFolder(pipelineId, NO_FOLDER, lease);
        release(pipelineId);
    }

    /** Releases a pipeline that was deleted and has no leftovers. */
    public void forget(String pipelineId, Lease lease) {
        runs.forget(pipelineId, lease);
        release(pipelineId);
    }

    /** Releases the lease of a pipeline whose workers have stopped. */
    public void release(String pipelineId) {
        Lease lease = held.remove(pipelineId);
        if (lease != null) {
            lease.close();
        }
    }

    /** Ends this replica's membership, so that the other replicas leave no pipelines to it. */
    public void leave() {
        if (membership != null) {
            membership.close();
        }
        diskHealth.withdraw();
    }

    private void join() {
        Lease earlier = membership;
        if (earlier == null || !earlier.isHeld()) {
            membership = leases.tryAcquire(self.leaseName()).orElseThrow();
            if (earlier != null) {
                // After an outage of the store the other replicas are returning too, and they have their pipelines'
                // journals, so they get time to take those pipelines back.
                graceUntilNanos = System.nanoTime()
                        + leases.leaseTime().plus(RECONNECT_DELAY).toNanos();
            }
        }
    }

    private boolean isOurs(String pipelineId, @Nullable String folderId, PipelineShares shares) {
        Vacancy vacancy = vacancies.computeIfAbsent(pipelineId, id -> new Vacancy(Instant.now(), System.nanoTime()));
        if (isUnfit()) {
            return false;
        }
        Optional<String> withJournal = journals.isNamedBy(folderId)
                ? Optional.of(self.holder().id())
                : candidates().stream()
                        .filter(member -> member.folderId().equals(folderId))
                        .map(member -> member.holder().id())
                        .findFirst();
        boolean assignedToUs = shares.assign(withJournal).equals(self.holder().id());
        if (System.nanoTime() - graceUntilNanos < 0
                && !journals.isNamedBy(folderId)
                && leaseSnapshot.expired().contains(LeaseSnapshot.leaseOf(pipelineId))) {
            return false;
        }
        return assignedToUs || System.nanoTime() - vacancy.sinceNanos() > CLAIM_DELAY.toNanos();
    }

    private void take(String pipelineId) {
        Lease lease = leases.tryAcquire(LeaseSnapshot.leaseOf(pipelineId)).orElse(null);
        if (lease == null) {
            return;
        }
        try {
            // The folder is read again under the lease, because another replica may have run the pipeline since the
            // last read.
            String folderId = runs.journalFolders().get(pipelineId);
            if (!journals.isNamedBy(folderId)) {
                journals.delete(pipelineId);
            }
            if (!journals.id().equals(folderId)) {
                runs.setJournalFolder(pipelineId, journals.id(), lease);
            }
        } catch (RuntimeException failure) {
            lease.close();
            throw failure;
        }
        held.put(pipelineId, lease);
        vacancies.remove(pipelineId);
        if (leases.areShared()) {
            log.info(
                    "[pipeline {}] This replica, {}, runs it now.",
                    pipelineId,
                    self.holder().name());
        }
    }

    /**
     * Returns the replicas that may take pipelines. If none can write journals, all may, so that each pipeline has an
     * owner to report the problem.
     */
    private List<LeaseSnapshot.Member> candidates() {
        List<LeaseSnapshot.Member> all =
                Stream.concat(Stream.of(self), leaseSnapshot.members().stream()).toList();
        List<LeaseSnapshot.Member> fit = all.stream()
                .filter(member -> member.equals(self)
                        ? diskHealth.isFit()
                        : !leaseSnapshot.unfit().contains(member.holder()))
                .toList();
        return fit.isEmpty() ? all : fit;
    }

    private PipelineShares shares() {
        String ours = self.holder().id();
        return new PipelineShares(
                candidates().stream().map(member -> member.holder().id()).toList(),
                Stream.concat(
                                held.keySet().stream().map(pipelineId -> ours),
                                leaseSnapshot.owners().values().stream()
                                        .map(Leases.Holder::id)
                                        .filter(id -> !id.equals(ours)))
                        .toList());
    }

    private record Vacancy(Instant since, long sinceNanos) {}
}
