package io.millrace.model.problem;

/** A problem that lasts. */
public record Trouble(Problem problem, long sinceMillis) {}
