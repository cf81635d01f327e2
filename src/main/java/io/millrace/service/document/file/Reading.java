package io.millrace.service.document.file;

import io.millrace.model.problem.Problem;
import java.nio.file.Path;

/** What was found at one path. Two readings are equal if nothing that matters has changed between them. */
sealed interface Reading {
    Path file();

    /** The pipeline's; empty if it cannot be told. */
    String name();

    record Sound(Path file, String name, String fingerprint) implements Reading {}

    /** A file, or a folder that cannot be listed. */
    record Broken(Path file, String name, Problem problem) implements Reading {}

    /** A path that the variable names. */
    record Missing(Path file) implements Reading {
        @Override
        public String name() {
            return "";
        }
    }
}
