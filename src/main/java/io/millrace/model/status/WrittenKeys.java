package io.millrace.model.status;

/** Where in Redis a route writes: a stream's key, an output's template, or the default hashes' keys with a star. */
public record WrittenKeys(String pattern, Kind kind) {
    public enum Kind {
        MIRRORED,
        STREAM,
        APPENDED,
        INVALIDATED
    }
}
