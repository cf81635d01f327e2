package io.millrace.model.problem;

/** A problem that lasts. */
public record OngoingProblem(Problem problem, long sinceMillis) {}
