package io.millrace.acceptance;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.fixture.Scenario;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A pipeline's journal as files. */
final class Journals {
    private Journals() {}

    static Path folder(Scenario scenario) {
        return scenario.millrace()
                .dataFolder()
                .resolve("journals")
                .resolve(scenario.pipeline().id());
    }

    static List<Path> files(Scenario scenario) {
        return Stream.of(folder(scenario).toFile().listFiles())
                .map(File::toPath)
                .sorted()
                .toList();
    }

    static String text(Scenario scenario) {
        StringBuilder text = new StringBuilder();
        try {
            for (Path file : files(scenario)) {
                text.append(Files.readString(file, ISO_8859_1));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }
}
