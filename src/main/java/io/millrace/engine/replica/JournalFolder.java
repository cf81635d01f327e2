package io.millrace.engine.replica;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.store.DataFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.util.FileSystemUtils;

/**
 * The folder that holds this replica's journals, with the id by which the store knows it. A journal is valid only while
 * no other replica has run its pipeline. An older journal would make the source check its history against a position
 * that Redis has long passed.
 */
@Component
public class JournalFolder {
    private static final String ID_FILE = "folder.id";
    private static final int TEST_WRITE_BYTES = 64 * 1024;

    private final Path path;
    private final String id;

    JournalFolder(DataFolder data) {
        path = data.journals();
        Path idFile = data.path().resolve(ID_FILE);
        try {
            if (Files.notExists(idFile) || Files.readString(idFile).isBlank()) {
                Files.writeString(idFile, UUID.randomUUID() + "\n", CREATE, WRITE, SYNC);
            }
            id = Files.readString(idFile).strip();
        } catch (IOException failure) {
            throw unusable(idFile, failure);
        }
    }

    public Path path() {
        return path;
    }

    String id() {
        return id;
    }

    /**
     * Returns whether a pipeline's journal in this folder is valid.
     *
     * @param folderId the folder that the store names for the pipeline; null if it names none
     */
    boolean isNamedBy(@Nullable String folderId) {
        return id.equals(folderId) || "".equals(folderId);
    }

    /** Makes a test write, because a disk that is full or failing still has its usual permissions. */
    boolean isWritable() {
        try {
            Path testFile = Files.createDirectories(path).resolve("trial.tmp");
            Files.write(testFile, new byte[TEST_WRITE_BYTES], CREATE, WRITE, SYNC, DELETE_ON_CLOSE);
            return true;
        } catch (IOException failure) {
            return false;
        }
    }

    void deleteAllBut(Predicate<String> keep) {
        for (String name : namesIn(path)) {
            // Only folders with segment files are deleted, because this folder may be a volume's root and hold other
            // things.
            if (!keep.test(name)
                    && namesIn(path.resolve(name)).stream().anyMatch(file -> file.matches("[0-9]+\\.log"))) {
                delete(name);
            }
        }
    }

    /** Deletes a pipeline's journal, which must be closed. */
    public void delete(String pipelineId) {
        try {
            FileSystemUtils.deleteRecursively(path.resolve(pipelineId));
        } catch (IOException failure) {
            throw unusable(path.resolve(pipelineId), failure);
        }
    }

    private static List<String> namesIn(Path folder) {
        String[] names = folder.toFile().list();
        return names == null ? List.of() : List.of(names);
    }

    private static ProblemException unusable(Path file, IOException failure) {
        return new Problem(
                        Problem.Code.JOURNAL,
                        file + " cannot be written: " + failure.getMessage() + ".",
                        "Free space on that disk or mend its permissions.")
                .exception(failure);
    }
}
