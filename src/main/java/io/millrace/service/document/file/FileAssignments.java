package io.millrace.service.document.file;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.service.document.DocumentOrigin;
import io.millrace.service.document.FileDocuments;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which file defines which pipeline. A file that cannot be read keeps the pipeline that it names, or that it
 * defined before. It does no I/O.
 */
final class FileAssignments {
    private final Map<String, ScannedFile.Valid> chosenFiles = new TreeMap<>();
    private final Map<Path, Problem> problems = new HashMap<>();
    private final Map<Path, String> pipelines = new HashMap<>();
    private final Map<String, String> fingerprints = new HashMap<>();
    private final List<Path> missing = new ArrayList<>();
    private boolean hasUnidentifiedFile;

    /** @param stored the files' pipelines, by id */
    FileAssignments(Collection<ScannedFile> scannedFiles, Map<String, DocumentOrigin> stored) {
        Map<String, List<ScannedFile.Valid>> byPipeline = new HashMap<>();
        for (ScannedFile scanned : scannedFiles) {
            if (scanned instanceof ScannedFile.Valid valid) {
                byPipeline
                        .computeIfAbsent(FileDocuments.idOf(valid.name()), id -> new ArrayList<>())
                        .add(valid);
            } else if (scanned instanceof ScannedFile.Invalid invalid) {
                keep(invalid, stored.values());
            } else {
                missing.add(scanned.file());
                problems.put(
                        scanned.file(),
                        new Problem(
                                Problem.Code.NOT_FOUND,
                                "There is no such file or folder.",
                                "Create it, or take it out of MILLRACE_PIPELINE_FILES."));
            }
        }
        byPipeline.forEach((id, candidates) -> choose(id, candidates, stored.get(id)));
    }

    /** Returns the file to apply for each pipeline's id. */
    Map<String, ScannedFile.Valid> chosenFiles() {
        return chosenFiles;
    }

    /**
     * Returns a fingerprint for each pipeline that a file may define. It is empty where there is no version to apply.
     */
    Map<String, String> fingerprints() {
        return fingerprints;
    }

    Optional<Problem> problemOf(Path file) {
        return Optional.ofNullable(problems.get(file));
    }

    Optional<String> pipelineOf(Path file) {
        return Optional.ofNullable(pipelines.get(file));
    }

    /**
     * A pipeline is not pruned while its file may be at a path that is missing, as an unmounted one is, or may be a
     * file whose pipeline cannot be told.
     */
    boolean mayPrune(DocumentOrigin pipeline) {
        return !hasUnidentifiedFile && (missing.isEmpty() || missing.contains(Path.of(pipeline.file())));
    }

    private void keep(ScannedFile.Invalid invalid, Collection<DocumentOrigin> stored) {
        problems.put(invalid.file(), invalid.problem());
        List<String> ids = Stream.concat(
                        stored.stream()
                                .filter(each -> Path.of(each.file()).startsWith(invalid.file()))
                                .map(DocumentOrigin::pipelineId),
                        Stream.of(invalid.name())
                                .filter(name -> !name.isEmpty())
                                .map(FileDocuments::idOf))
                .toList();
        ids.forEach(id -> fingerprints.put(id, ""));
        ids.stream().findFirst().ifPresent(id -> pipelines.put(invalid.file(), id));
        hasUnidentifiedFile |= ids.isEmpty();
    }

    /**
     * Of several files with one name, the one that the pipeline came from is chosen. If it came from none of them, all
     * fail.
     */
    private void choose(String id, List<ScannedFile.Valid> candidates, @Nullable DocumentOrigin stored) {
        Predicate<Path> isStoredFile = file -> stored != null && file.toString().equals(stored.file());
        boolean storedFileIsInvalid = pipelines.entrySet().stream()
                .anyMatch(other -> other.getValue().equals(id) && isStoredFile.test(other.getKey()));
        fingerprints.put(id, "");
        for (ScannedFile.Valid candidate : candidates) {
            pipelines.put(candidate.file(), id);
        }
        for (ScannedFile.Valid candidate : candidates) {
            if (isStoredFile.test(candidate.file()) || (candidates.size() == 1 && !storedFileIsInvalid)) {
                chosenFiles.put(id, candidate);
                fingerprints.put(id, candidate.fingerprint());
            } else {
                List<Path> others = pipelines.keySet().stream()
                        .filter(file -> !file.equals(candidate.file()) && id.equals(pipelines.get(file)))
                        .sorted()
                        .toList();
                problems.put(
                        candidate.file(),
                        new Problem(
                                Problem.Code.CONFLICT,
                                "The name " + Refusal.quote(candidate.name()) + " is also that of " + others + ".",
                                "Give each file's pipeline a 'name' of its own, or remove one."));
            }
        }
    }
}
