package io.millrace.service.credentials;

import io.millrace.model.problem.ProblemException;

/**
 * Thrown when credentials fail their test. Whatever the cause, the API blames the request, and not a server that is
 * away.
 */
public final class CredentialsRejectedException extends ProblemException {
    public CredentialsRejectedException(ProblemException cause) {
        super(cause.problem(), cause);
    }
}
