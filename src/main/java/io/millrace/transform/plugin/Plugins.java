package io.millrace.transform.plugin;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import io.millrace.model.problem.Problem;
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

/**
 * The functions in the operator's jars, which are loaded once, at start-up. The jars share a class loader, so one may
 * be a library of another.
 *
 * @param checksum a checksum of all the jars
 */
public record Plugins(List<UserFunction> functions, int checksum) {
    /** @param folder the folder of the jars; empty for no plug-ins */
    public static Plugins load(String folder) {
        if (folder.isBlank()) {
            return new Plugins(List.of(), 0);
        }
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of(folder), "*.jar")) {
            List<URL> jars = new ArrayList<>();
            int checksum = 0;
            for (Path file : files) {
                // A sum does not depend on the order in which the folder lists the jars.
                checksum += MoreFiles.asByteSource(file).hash(Hashing.sha256()).asInt();
                jars.add(file.toUri().toURL());
            }
            jars.sort(Comparator.comparing(URL::toString));
            ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), UserFunction.class.getClassLoader());
            return new Plugins(
                    ServiceLoader.load(UserFunction.class, loader).stream()
                            .map(ServiceLoader.Provider::get)
                            .toList(),
                    checksum);
        } catch (IOException | ServiceConfigurationError | LinkageError failure) {
            throw new Problem(
                            Problem.Code.INVALID_INPUT,
                            "The plug-ins in " + folder + " cannot be loaded: " + failure,
                            "Point MILLRACE_PLUGIN_DIR at a folder of jars that are built for this Java, or unset it.")
                    .exception(failure);
        }
    }
}
