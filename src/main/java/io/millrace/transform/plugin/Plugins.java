package io.millrace.transform.plugin;

import io.millrace.change.Problem;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/** Loads the operator's jars, once, at start-up. They share a class loader, so one may be another's library. */
public final class Plugins {
    private Plugins() {}

    /** @param folder empty for none */
    public static List<UserFunction> load(String folder) {
        if (folder.isBlank()) {
            return List.of();
        }
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of(folder), "*.jar")) {
            List<URL> jars = new ArrayList<>();
            for (Path file : files) {
                jars.add(file.toUri().toURL());
            }
            jars.sort(Comparator.comparing(URL::toString));
            ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), UserFunction.class.getClassLoader());
            return ServiceLoader.load(UserFunction.class, loader).stream()
                    .map(ServiceLoader.Provider::get)
                    .toList();
        } catch (IOException | ServiceConfigurationError | LinkageError failure) {
            throw new Problem(
                            Problem.Code.INVALID_INPUT,
                            "The plug-ins in " + folder + " cannot be loaded: " + failure,
                            "Point MILLRACE_PLUGIN_DIR at a folder of jars that are built for this Java, or unset it.")
                    .exception(failure);
        }
    }
}
