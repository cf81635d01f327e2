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

/** Which file speaks for which pipeline. One that cannot be read keeps the pipeline that it names, or had. No I/O. */
final class FileAssignments {
    private final Map<String, ScannedFile.Sound> winners = new TreeMap<>();
    private final Map<Path, Problem> problems = new HashMap<>();
    private final Map<Path, String> pipelines = new HashMap<>();
    private final Map<String, String> fingerprints = new HashMap<>();
    private final List<Path> missing = new ArrayList<>();
    private boolean hasStranger;

    /** @param stored the files' pipelines, by id */
    FileAssignments(Collection<ScannedFile> readings, Map<String, DocumentOrigin> stored) {
        Map<String, List<ScannedFile.Sound>> byPipeline = new HashMap<>();
        for (ScannedFile reading : readings) {
            if (reading instanceof ScannedFile.Sound sound) {
                byPipeline
                        .computeIfAbsent(FileDocuments.idOf(sound.name()), id -> new ArrayList<>())
                        .add(sound);
            } else if (reading instanceof ScannedFile.Broken broken) {
                keep(broken, stored.values());
            } else {
                missing.add(reading.file());
                problems.put(
                        reading.file(),
                        new Problem(
                                Problem.Code.NOT_FOUND,
                                "There is no such file or folder.",
                                "Create it, or take it out of MILLRACE_PIPELINE_FILES."));
            }
        }
        byPipeline.forEach((id, rivals) -> choose(id, rivals, stored.get(id)));
    }

    /** By the pipeline's id. */
    Map<String, ScannedFile.Sound> winners() {
        return winners;
    }

    /** For each pipeline that a file may be for; empty where there is no version to apply. */
    Map<String, String> fingerprints() {
        return fingerprints;
    }

    Optional<Problem> problemOf(Path file) {
        return Optional.ofNullable(problems.get(file));
    }

    Optional<String> pipelineOf(Path file) {
        return Optional.ofNullable(pipelines.get(file));
    }

    /** Not while its file may be at another path that is missing, as an unmounted one is, or be one without a name. */
    boolean mayPrune(DocumentOrigin pipeline) {
        return !hasStranger && (missing.isEmpty() || missing.contains(Path.of(pipeline.file())));
    }

    private void keep(ScannedFile.Broken broken, Collection<DocumentOrigin> stored) {
        problems.put(broken.file(), broken.problem());
        List<String> ids = Stream.concat(
                        stored.stream()
                                .filter(each -> Path.of(each.file()).startsWith(broken.file()))
                                .map(DocumentOrigin::pipelineId),
                        Stream.of(broken.name()).filter(name -> !name.isEmpty()).map(FileDocuments::idOf))
                .toList();
        ids.forEach(id -> fingerprints.put(id, ""));
        ids.stream().findFirst().ifPresent(id -> pipelines.put(broken.file(), id));
        hasStranger |= ids.isEmpty();
    }

    /** Of several with one name, the one that the pipeline came from goes on; if it is none of them, none does. */
    private void choose(String id, List<ScannedFile.Sound> rivals, @Nullable DocumentOrigin incumbent) {
        Predicate<Path> isIncumbent =
                file -> incumbent != null && file.toString().equals(incumbent.file());
        boolean incumbentIsBroken = pipelines.entrySet().stream()
                .anyMatch(other -> other.getValue().equals(id) && isIncumbent.test(other.getKey()));
        fingerprints.put(id, "");
        for (ScannedFile.Sound rival : rivals) {
            pipelines.put(rival.file(), id);
        }
        for (ScannedFile.Sound rival : rivals) {
            if (isIncumbent.test(rival.file()) || (rivals.size() == 1 && !incumbentIsBroken)) {
                winners.put(id, rival);
                fingerprints.put(id, rival.fingerprint());
            } else {
                List<Path> others = pipelines.keySet().stream()
                        .filter(file -> !file.equals(rival.file()) && id.equals(pipelines.get(file)))
                        .sorted()
                        .toList();
                problems.put(
                        rival.file(),
                        new Problem(
                                Problem.Code.CONFLICT,
                                "The name " + Refusal.quote(rival.name()) + " is also that of " + others + ".",
                                "Give each file's pipeline a 'name' of its own, or remove one."));
            }
        }
    }
}
