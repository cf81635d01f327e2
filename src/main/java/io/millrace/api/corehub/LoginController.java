package io.millrace.api.corehub;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.Caller;
import io.millrace.security.LoginService;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.security.UserService.User;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.security.SecurityRequirements;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Login")
@RestController
class LoginController {
    private final LoginService logins;

    LoginController(LoginService logins) {
        this.logins = logins;
    }

    @Operation(summary = "Get a bearer token, good for 72 hours")
    @SecurityRequirements
    @RequiresPermission(Permission.NONE)
    @PostMapping("/authentication/login")
    Token logIn(@RequestBody Login login, HttpServletRequest request) {
        return new Token(logins.logIn(login.username(), login.password(), request.getRemoteAddr()), false);
    }

    @Operation(summary = "Change your password, which voids all of your tokens")
    @RequiresPermission(Permission.OWN_ACCOUNT)
    @PostMapping("/authentication/reset-password")
    ResponseEntity<String> changePassword(
            @RequestBody PasswordChange change, @AuthenticationPrincipal Caller caller, HttpServletRequest request) {
        if (!logins.changePassword(caller, change.oldPassword(), change.newPassword(), request.getRemoteAddr())) {
            throw Refusal.invalid("'oldPassword' is wrong.", "Give the password that you logged in with.");
        }
        return CoreHubFormat.text(HttpStatus.OK, "Password changed");
    }

    @Operation(summary = "Show whose token this is")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/auth/me")
    User showCaller(@AuthenticationPrincipal Caller caller) {
        return new User(caller.username(), caller.role());
    }

    record Login(String username, Secret password) {}

    record Token(String apiToken, boolean changeRequired) {}

    record PasswordChange(Secret oldPassword, Secret newPassword) {}
}
