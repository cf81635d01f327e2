package io.millrace.service.validation;

import io.millrace.model.problem.ProblemException;

/** Says which of a request's drafts a refusal is about. */
public final class DraftRefusedException extends ProblemException {
    private final int index;

    DraftRefusedException(int index, ProblemException cause) {
        super(cause.problem(), cause);
        this.index = index;
    }

    public int index() {
        return index;
    }
}
