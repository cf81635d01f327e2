package io.millrace.store;

import static java.nio.file.StandardOpenOption.WRITE;

import io.millrace.model.problem.Problem;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;

/** Locks the data folder for this process. The operating system releases the lock however the process ends. */
final class FolderLock implements AutoCloseable {
    private final Path folder;
    private final FileChannel channel;

    private FolderLock(Path folder, FileChannel channel) {
        this.folder = folder;
        this.channel = channel;
    }

    static FolderLock take(Path folder) {
        try {
            Files.createDirectories(folder);
            // A folder that holds other files, or belongs to another account, keeps its permissions.
            boolean empty = isEmpty(folder);
            Path lock = privateFile(folder.resolve("lock"));
            if (empty && Files.getOwner(lock).equals(Files.getOwner(folder))) {
                restrict(folder, "rwx------");
            }
            // The journals hold rows, so they are made private even where the data folder is not.
            Path journals = new DataFolder(folder).journals();
            if (Files.notExists(journals)) {
                Files.createDirectories(journals);
            }
            if (Files.getOwner(lock).equals(Files.getOwner(journals))) {
                restrict(journals, "rwx------");
            }
            FileChannel channel = FileChannel.open(lock, WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                throw new Problem(
                                Problem.Code.CONFLICT,
                                "Another Millrace process is using the data folder " + folder + ".",
                                "Stop that process, or give this one a folder of its own with MILLRACE_DATA_DIR.")
                        .exception();
            }
            return new FolderLock(folder, channel);
        } catch (IOException failure) {
            throw unusable(folder, failure);
        }
    }

    DataFolder folder() {
        return new DataFolder(folder);
    }

    /** Makes the file, empty and readable by its owner alone, unless it exists. */
    static Path privateFile(Path file) throws IOException {
        if (Files.notExists(file)) {
            Files.createFile(file);
            restrict(file, "rw-------");
        }
        return file;
    }

    static RuntimeException unusable(Path folder, IOException failure) {
        return new Problem(
                        Problem.Code.PERMISSION,
                        "The data folder " + folder + " cannot be used: " + failure + ".",
                        "Set MILLRACE_DATA_DIR to a folder that this account may write to.")
                .exception(failure);
    }

    private static boolean isEmpty(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.findAny().isEmpty();
        }
    }

    private static void restrict(Path path, String permissions) throws IOException {
        PosixFileAttributeView view = Files.getFileAttributeView(path, PosixFileAttributeView.class);
        if (view != null) {
            view.setPermissions(PosixFilePermissions.fromString(permissions));
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
