package io.millrace.store;

import java.nio.file.Path;

/** The folder of the store, the journals and the storage key. It exists, and this process alone uses it. */
public record DataFolder(Path path) {
    public Path journals() {
        return path.resolve("journals");
    }
}
