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

/** Takes and gives up the leases of pipelines. Any thread may ask it; only the scheduler's changes it. */
@Component
public class PipelinePlacement implements Ownership {
    /** How long a pipeline waits for the replica whose turn it is, before any may take it. */
    private static final Duration CLAIM_DELAY = Duration.ofSeconds(2);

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
    private long cautiousUntil = System.nanoTime();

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

    /** The owner's name, as of the last look at the store. */
    public @Nullable String ownerOf(String pipelineId) {
        if (owns(pipelineId)) {
            return self.holder().name();
        }
        Leases.Holder owner = leaseSnapshot.owners().get(pipelineId);
        return owner == null || owner.equals(self.holder()) ? null : owner.name();
    }

    /** When this replica first saw that the pipeline has no owner. */
    public Optional<Instant> vacantSince(String pipelineId) {
        return Optional.ofNullable(vacancies.get(pipelineId)).map(Vacancy::since);
    }

    public LeaseSnapshot readLeases() {
        return leases.areShared()
                ? LeaseSnapshot.of(leases.grants())
                : new LeaseSnapshot(List.of(self), Map.of(), Set.of(), List.of());
    }

    /** By pipeline. A lease that was lost stays here until it is {@linkplain #release released}. */
    public Map<String, Lease> held() {
        return Map.copyOf(held);
    }

    /**
     * Takes this replica's share of the pipelines that have no owner, and of the deleted ones that left something behind.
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
        // Those of vacant pipelines stay, to show that they were not given up.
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

    /** Whether another replica should have one of this one's pipelines. */
    public boolean hasTooMany() {
        return vacancies.isEmpty() && shares().hasTooMany(self.holder().id());
    }

    /** Says whether some journal of this replica keeps failing. Only for a shared store. */
    public void reviewDiskHealth(boolean journalFails) {
        diskHealth.review(journalFails);
    }

    /** Whether this replica cannot write journals, and another can. It then takes no pipeline. */
    public boolean isUnfit() {
        return !candidates().contains(self);
    }

    /** Its workers have stopped, and its journal is not needed. */
    public void handOver(String pipelineId, Lease lease) {
        runs.setJournalFolder(pipelineId, NO_FOLDER, lease);
        release(pipelineId);
    }

    /** It was deleted, and nothing of it is left. */
    public void forget(String pipelineId, Lease lease) {
        runs.forget(pipelineId, lease);
        release(pipelineId);
    }

    /** Its workers have stopped. */
    public void release(String pipelineId) {
        Lease lease = held.remove(pipelineId);
        if (lease != null) {
            lease.close();
        }
    }

    /** From now on the others count on this replica for nothing. */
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
                // After an outage of the store the others are on their way back too, and they have the journals.
                cautiousUntil = System.nanoTime() + leases.leaseTime().toNanos();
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
        if (System.nanoTime() - cautiousUntil < 0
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
            // Read again, under the lease: another replica may have come and gone since.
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

    /** The replicas that may take pipelines. If none is fit all may, so that each pipeline has an owner to say what is wrong. */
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
