package io.millrace;

import io.millrace.model.problem.ProblemException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Prints a problem that stops the start as its cause and its fix, in place of a stack trace. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class StartupFailureAnalyzer extends AbstractFailureAnalyzer<ProblemException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, ProblemException cause) {
        return new FailureAnalysis(cause.problem().message(), cause.problem().remedy(), cause);
    }
}
