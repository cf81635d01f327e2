package io.millrace.service.credentials;

import io.millrace.model.problem.ProblemException;

/** Credentials failed their test. Whatever the cause, it is the request that is at fault, not a server that is away. */
public final class CredentialsRejectedException extends ProblemException {
    public CredentialsRejectedException(ProblemException cause) {
        super(cause.problem(), cause);
    }
}
