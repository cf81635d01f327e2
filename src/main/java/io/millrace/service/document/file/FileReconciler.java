package io.millrace.service.document.file;

import io.millrace.engine.worker.KeyedJobs;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.model.problem.Problem;
import io.millrace.service.document.DocumentOrigin;
import io.millrace.service.document.DocumentProperties;
import io.millrace.service.document.FileDocuments;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One look at the files after another. Three rules keep a file that is being written, and replicas that differ during an
 * update, from harming a pipeline:
 *
 * <ul>
 *   <li>A file counts once it has read the same twice.
 *   <li>A pipeline changes once all replicas that can read its file read the same.
 *   <li>A pipeline is gone once no replica has it, and only a replica that knew of it says so.
 * </ul>
 */
final class FileReconciler implements AutoCloseable {
    private static final int ROUNDS_BEFORE_PRUNING = 5;
    private static final Problem REPLICAS_DIFFER = new Problem(
            Problem.Code.CONFLICT,
            "Another replica reads another version of this file, or of its secrets.",
            "It is applied once they agree, as at the end of a rolling update.");

    private final DocumentProperties properties;
    private final FileDocuments documents;
    private final FileScanner scanner;
    private final ReplicaFileReports sightings;
    private final KeyedJobs jobs = new KeyedJobs("pipeline-files");
    private final Map<Path, ScannedFile> steady = new TreeMap<>();
    private final Map<String, Failure> failures = new ConcurrentHashMap<>();
    /** The files that this replica has applied, or found applied. */
    private final Map<String, ScannedFile.Sound> confirmed = new ConcurrentHashMap<>();

    private final Map<String, Integer> roundsGone = new HashMap<>();
    private final Set<String> known;
    private Map<Path, ScannedFile> previous = Map.of();

    FileReconciler(DocumentProperties properties, FileDocuments documents, ReplicaFileReports sightings) {
        this.properties = properties;
        this.documents = documents;
        this.sightings = sightings;
        scanner = new FileScanner(properties.files(), documents);
        known = new HashSet<>(documents.stored().keySet());
    }

    boolean hasWork() {
        return !properties.files().isEmpty() || !known.isEmpty();
    }

    List<FileStatus> next() {
        boolean calm = scan();
        Map<String, DocumentOrigin> stored = documents.stored();
        FileAssignments claims = new FileAssignments(steady.values(), stored);
        known.addAll(claims.fingerprints().keySet());
        failures.keySet().retainAll(claims.winners().keySet());
        Map<String, Set<String>> elsewhere = sightings.exchange(claims.fingerprints());
        List<FileStatus> statuses = new ArrayList<>();
        for (DocumentOrigin pipeline : stored.values()) {
            String id = pipeline.pipelineId();
            if (claims.fingerprints().containsKey(id) || elsewhere.containsKey(id)) {
                roundsGone.remove(id);
                continue;
            }
            if (calm && known.contains(id)) {
                abandon(pipeline, claims.mayPrune(pipeline));
            }
            if (pipeline.gone()) {
                statuses.add(new FileStatus(
                        pipeline.file(),
                        documents.nameOf(id).orElse(""),
                        id,
                        FileStatus.State.GONE,
                        FileDocuments.gone(pipeline)));
            }
        }
        Set<String> goneFiles = statuses.stream().map(FileStatus::file).collect(Collectors.toSet());
        for (ScannedFile reading : steady.values()) {
            Optional<Problem> problem = claims.problemOf(reading.file());
            Optional<DocumentOrigin> pipeline =
                    claims.pipelineOf(reading.file()).map(stored::get);
            if (reading instanceof ScannedFile.Sound sound && problem.isEmpty()) {
                statuses.add(follow(sound, pipeline, elsewhere));
            } else if (!(reading instanceof ScannedFile.Missing
                    && goneFiles.contains(reading.file().toString()))) {
                statuses.add(status(reading, pipeline, FileStatus.State.FAILED, problem.orElse(null)));
            }
        }
        statuses.sort(Comparator.comparing(FileStatus::file).thenComparing(FileStatus::name));
        return statuses;
    }

    /** Returns whether all is as at the last scan. */
    boolean scan() {
        Map<Path, ScannedFile> now = scanner.scan();
        now.forEach((file, reading) -> {
            if (reading.equals(previous.get(file))) {
                steady.put(file, reading);
            }
        });
        steady.keySet().removeIf(file -> !now.containsKey(file) && !previous.containsKey(file));
        boolean calm = now.equals(previous);
        previous = now;
        return calm;
    }

    private FileStatus follow(
            ScannedFile.Sound reading, Optional<DocumentOrigin> pipeline, Map<String, Set<String>> elsewhere) {
        String id = FileDocuments.idOf(reading.name());
        // A file that has moved is noted once, or replicas with other paths would take turns.
        if (pipeline.filter(each -> !each.gone()
                        && each.fingerprint().equals(reading.fingerprint())
                        && (each.file().equals(reading.file().toString()) || reading.equals(confirmed.get(id))))
                .isPresent()) {
            confirmed.put(id, reading);
            failures.remove(id);
            return status(reading, pipeline, FileStatus.State.APPLIED, null);
        }
        if (pipeline.isPresent()
                && elsewhere.getOrDefault(id, Set.of()).stream()
                        .anyMatch(other -> !other.isEmpty() && !other.equals(reading.fingerprint()))) {
            return status(reading, pipeline, FileStatus.State.PENDING, REPLICAS_DIFFER);
        }
        Optional<Failure> failure = Optional.ofNullable(failures.get(id))
                .filter(last -> last.reading().equals(reading));
        if (failure.map(last -> last.isDue(properties.poll())).orElse(true)) {
            int tries = failure.map(Failure::tries).orElse(0) + 1;
            scanner.versionOf(reading).ifPresent(version -> jobs.run(id, () -> apply(id, reading, version, tries)));
        }
        return status(
                reading,
                pipeline,
                failure.isPresent() ? FileStatus.State.FAILED : FileStatus.State.PENDING,
                failure.map(Failure::problem).orElse(null));
    }

    private void apply(String id, ScannedFile.Sound reading, FileDocuments.Version version, int tries) {
        try {
            documents.apply(version);
            confirmed.put(id, reading);
        } catch (RuntimeException | OutOfMemoryError failure) {
            failures.put(id, new Failure(reading, WorkerErrors.describe(failure), tries, System.nanoTime()));
        }
    }

    private void abandon(DocumentOrigin pipeline, boolean mayPrune) {
        String id = pipeline.pipelineId();
        int rounds = roundsGone.merge(id, 1, Integer::sum);
        if (!pipeline.gone()) {
            jobs.run(id, () -> documents.markGone(id));
        } else if (properties.prune() && mayPrune && rounds > ROUNDS_BEFORE_PRUNING) {
            jobs.run(id, () -> documents.prune(id));
        }
    }

    private FileStatus status(
            ScannedFile reading, Optional<DocumentOrigin> pipeline, FileStatus.State state, @Nullable Problem problem) {
        Optional<String> id = pipeline.map(DocumentOrigin::pipelineId);
        String name = reading.name().isEmpty() ? id.flatMap(documents::nameOf).orElse("") : reading.name();
        return new FileStatus(reading.file().toString(), name, id.orElse(""), state, problem);
    }

    @Override
    public void close() {
        jobs.close();
    }

    /** Whatever the cause, it may go by itself: a server comes up, a table is made. */
    private record Failure(ScannedFile reading, Problem problem, int tries, long atNanos) {
        private static final int LONGEST_PAUSE_IN_POLLS = 4;

        boolean isDue(Duration poll) {
            return System.nanoTime() - atNanos >= poll.toNanos() * Math.min(tries - 1, LONGEST_PAUSE_IN_POLLS);
        }
    }
}
