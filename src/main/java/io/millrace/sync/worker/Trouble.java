package io.millrace.sync.worker;

import io.millrace.change.Problem;

public record Trouble(Problem problem, long sinceMillis) {}
