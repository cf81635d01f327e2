package io.millrace.ui.account;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.ApiTokens;
import io.millrace.security.ApiTokens.Scope;
import io.millrace.security.Audited;
import io.millrace.security.Caller;
import io.millrace.security.LoginService;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.security.TooManyLoginsException;
import io.millrace.ui.Flash;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/**
 * Lets users change their own password and API tokens. The forms are dialogs, which show a refusal and keep what was
 * typed.
 */
@Controller
@RequestMapping(AccountPages.PATH)
class AccountPages {
    static final String PATH = "/ui/account";

    private final LoginService logins;
    private final ApiTokens tokens;

    AccountPages(LoginService logins, ApiTokens tokens) {
        this.logins = logins;
        this.tokens = tokens;
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping
    ModelAndView showAccount(@AuthenticationPrincipal Caller caller) {
        return page("account/account", caller);
    }

    @RequiresPermission(Permission.OWN_ACCOUNT)
    @PostMapping("/password")
    ResponseEntity<Void> changePassword(
            @RequestParam String oldPassword,
            @RequestParam String newPassword,
            @RequestParam String repeated,
            @AuthenticationPrincipal Caller caller,
            HttpServletRequest request,
            HttpServletResponse response) {
        if (!newPassword.equals(repeated)) {
            throw Refusal.invalid("The two new passwords differ.", "Type both again.");
        }
        try {
            if (!logins.changePassword(
                    caller, new Secret(oldPassword), new Secret(newPassword), request.getRemoteAddr())) {
                throw Refusal.invalid("The current password is wrong.", "Give the one that you logged in with.");
            }
        } catch (TooManyLoginsException slowed) {
            throw slowed.problem().exception();
        }
        logins.logIn(caller.username(), new Secret(newPassword), request, response);
        return Flash.redirect(
                PATH, "Password changed. Your other logins and your API tokens no longer work.", response);
    }

    @Audited("Create API token")
    @RequiresPermission(Permission.OWN_ACCOUNT)
    @PostMapping("/tokens")
    ModelAndView createToken(
            @RequestParam String name,
            @RequestParam Scope scope,
            @RequestParam int days,
            @AuthenticationPrincipal Caller caller) {
        ApiTokens.Issued issued =
                tokens.create(caller, name, scope, Instant.now().plus(Duration.ofDays(days)));
        return page("account/account :: #tokens", caller).addObject("issued", issued);
    }

    @Audited("Revoke API token")
    @RequiresPermission(Permission.OWN_ACCOUNT)
    @PostMapping("/tokens/{tokenId}/revoke")
    String revokeToken(
            @PathVariable String tokenId, @AuthenticationPrincipal Caller caller, HttpServletResponse response) {
        Flash.success(
                response, "Revoked " + tokens.revoke(caller.username(), tokenId).name() + ".");
        return "redirect:" + PATH;
    }

    private ModelAndView page(String view, Caller caller) {
        return new ModelAndView(view)
                .addObject("caller", caller)
                .addObject("tokens", caller.may(Permission.OWN_ACCOUNT) ? tokens.of(caller.username()) : List.of());
    }
}
