package io.millrace.model.change;

/** The source transaction that made a change. Its changes share one instance. */
public record Transaction(String id, long commitMillis) {
    /** Stands for no particular transaction, so a read from the source need not wait for one to become visible. */
    public static final Transaction NONE = new Transaction("", 0);
}
