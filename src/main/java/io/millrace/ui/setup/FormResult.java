package io.millrace.ui.setup;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.security.AuditNote;
import io.millrace.service.AgentSetup;
import io.millrace.service.RecopyForecast;
import jakarta.servlet.http.HttpServletResponse;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.ModelAndView;

/**
 * The answer to a form. The form itself stays in the browser, with all that was typed or chosen, and only this is put into it.
 *
 * @param findings of a preflight that failed
 * @param question what the user has to agree to first
 */
record FormResult(
        @Nullable Problem problem,
        @Nullable Checklist findings,
        @Nullable Problem question) {
    private static final FormResult DONE = new FormResult(null, null, null);
    private static final Problem PASSWORD_AGAIN = new Problem(
            Problem.Code.INVALID_INPUT,
            "A stored password is not sent to another address, or under other TLS settings.",
            "Type the password again.");

    /** @param change returns the path of the next screen */
    static ModelAndView of(HttpServletResponse response, Supplier<String> change) {
        FormResult outcome = attempt(response, change);
        if (!outcome.equals(DONE)) {
            AuditNote.failed();
        }
        return new ModelAndView("setup/outcome", "outcome", outcome);
    }

    private static FormResult attempt(HttpServletResponse response, Supplier<String> change) {
        try {
            response.setHeader("HX-Redirect", change.get());
            return DONE;
        } catch (AgentSetup.PreflightFailedException failed) {
            return new FormResult(null, Checklist.of(failed.findings()), null);
        } catch (RecopyForecast.NotAgreedException unasked) {
            return new FormResult(null, null, unasked.problem());
        } catch (ProblemException refusal) {
            Problem problem = refusal.problem();
            return new FormResult(problem.message().contains(Secret.HIDDEN) ? PASSWORD_AGAIN : problem, null, null);
        }
    }
}
