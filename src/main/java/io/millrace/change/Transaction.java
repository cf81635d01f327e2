package io.millrace.change;

/** The source transaction that made a change. Its changes share one instance. */
public record Transaction(String id, long commitMillis) {}
