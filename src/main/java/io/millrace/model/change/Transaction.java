package io.millrace.model.change;

/** The source transaction that made a change. Its changes share one instance. */
public record Transaction(String id, long commitMillis) {
    /** Stands for no transaction, so there is nothing to wait for. */
    public static final Transaction NONE = new Transaction("", 0);
}
