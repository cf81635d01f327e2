package io.millrace.security;

import io.millrace.model.problem.Problem;
import org.springframework.security.core.AuthenticationException;

/** Why a user of the OIDC provider does not get in. It is mostly a slip in the set-up, so the caller is told. */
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
