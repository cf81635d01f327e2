package io.millrace.model.problem;

/** A problem that a pipeline still has, with the time at which it began. */
public record OngoingProblem(Problem problem, long sinceMillis) {}
