package io.millrace.service.document.file;

import io.millrace.model.problem.Problem;
import java.nio.file.Path;

/** What was found at one path. Two readings are equal if nothing that matters has changed between them. */
sealed interface ScannedFile {
    Path file();

    /** The pipeline's; empty if it cannot be told. */
    String name();

    record Sound(Path file, String name, String fingerprint) implements ScannedFile {}

    /** A file, or a folder that cannot be listed. */
    record Broken(Path file, String name, Problem problem) implements ScannedFile {}

    /** A path that the variable names. */
    record Missing(Path file) implements ScannedFile {
        @Override
        public String name() {
            return "";
        }
    }
}
