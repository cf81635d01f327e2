package io.millrace.change;

/** A problem that lasts. */
public record Trouble(Problem problem, long sinceMillis) {}
