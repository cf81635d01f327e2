package io.millrace.service.document.file;

import io.millrace.model.problem.Problem;
import java.nio.file.Path;

/** What a scan found at one path. Two results are equal if nothing that matters has changed between them. */
sealed interface ScannedFile {
    Path file();

    /** Returns the pipeline's name, which is empty if it cannot be told. */
    String name();

    record Valid(Path file, String name, String fingerprint) implements ScannedFile {}

    /** A file that cannot be read or has mistakes, or a folder that cannot be listed. */
    record Invalid(Path file, String name, Problem problem) implements ScannedFile {}

    /** A path that MILLRACE_PIPELINE_FILES names and that does not exist. */
    record Missing(Path file) implements ScannedFile {
        @Override
        public String name() {
            return "";
        }
    }
}
