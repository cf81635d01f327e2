package io.millrace.ui.account;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.security.LoginPage;
import io.millrace.security.LoginService;
import io.millrace.security.OidcLogins;
import io.millrace.security.OidcRefusal;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.security.TooManyLoginsException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** Logs browsers in and out, with a password or through OIDC. */
@Controller
class LoginPages {
    private static final Problem WRONG = new Problem(
            Problem.Code.AUTHENTICATION,
            "The username or the password is wrong.",
            "Try again, or ask a Super admin for a new password.");

    private final LoginService logins;
    private final OidcLogins oidc;

    LoginPages(LoginService logins, OidcLogins oidc) {
        this.logins = logins;
        this.oidc = oidc;
    }

    @RequiresPermission(Permission.NONE)
    @GetMapping(LoginPage.PATH)
    ModelAndView showLogin(@RequestParam(defaultValue = "") String next) {
        return form("", next);
    }

    @RequiresPermission(Permission.NONE)
    @PostMapping(LoginPage.PATH)
    ModelAndView logIn(
            @RequestParam(defaultValue = "") String username,
            @RequestParam(defaultValue = "") String password,
            @RequestParam(defaultValue = "") String next,
            HttpServletRequest request,
            HttpServletResponse response) {
        try {
            logins.logIn(username, new Secret(password), request, response);
            return new ModelAndView("redirect:" + LoginPage.target(next));
        } catch (BadCredentialsException wrong) {
            return form(username, next).addObject("problem", WRONG);
        } catch (TooManyLoginsException slowed) {
            response.setStatus(HttpStatus.TOO_MANY_REQUESTS.value());
            return form(username, next).addObject("problem", slowed.problem());
        }
    }

    @RequiresPermission(Permission.NONE)
    @GetMapping(OidcLogins.BEGIN)
    ModelAndView beginOidcLogin(
            @RequestParam(defaultValue = "") String next, HttpServletRequest request, HttpServletResponse response) {
        return followOidc(() -> oidc.begin(next, request, response), next);
    }

    @RequiresPermission(Permission.NONE)
    @GetMapping(OidcLogins.CALLBACK)
    ModelAndView finishOidcLogin(HttpServletRequest request, HttpServletResponse response) {
        return followOidc(() -> oidc.finish(request, response), "");
    }

    @RequiresPermission(Permission.VIEW)
    @PostMapping("/ui/logout")
    String logOut(HttpServletRequest request, HttpServletResponse response) {
        logins.logOut(request, response);
        return "redirect:" + LoginPage.PATH + "?left";
    }

    private ModelAndView followOidc(Supplier<String> step, String next) {
        try {
            return new ModelAndView("redirect:" + step.get());
        } catch (OidcRefusal refusal) {
            return form("", next).addObject("problem", refusal.problem());
        }
    }

    private ModelAndView form(String username, String next) {
        return new ModelAndView("account/login")
                .addObject("oidc", oidc.areOffered())
                .addObject("username", username)
                .addObject("next", LoginPage.target(next));
    }
}
