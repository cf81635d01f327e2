package io.millrace.security;

import io.millrace.model.problem.Problem;
import org.springframework.security.core.AuthenticationException;

/** A failed login through the OIDC provider. The cause is usually a mistake in the set-up, so the caller is told it. */
public final class OidcRefusal extends AuthenticationException {
    private final transient Problem problem;

    OidcRefusal(Problem.Code code, String message, String remedy) {
        super(message);
        this.problem = new Problem(code, message, remedy);
    }

    public Problem problem() {
        return problem;
    }
}
