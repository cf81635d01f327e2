package io.millrace.ui.account;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.ApiTokens;
import io.millrace.security.Audited;
import io.millrace.security.Caller;
import io.millrace.security.OidcLogins;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.security.Role;
import io.millrace.security.UserService;
import io.millrace.security.UserService.User;
import io.millrace.ui.Flash;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

@Controller
@RequestMapping(UserPages.PATH)
class UserPages {
    static final String PATH = "/ui/users";

    private final UserService users;
    private final ApiTokens tokens;
    private final OidcLogins oidc;

    UserPages(UserService users, ApiTokens tokens, OidcLogins oidc) {
        this.users = users;
        this.tokens = tokens;
        this.oidc = oidc;
    }

    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping
    ModelAndView listUsers() {
        return new ModelAndView("account/users")
                .addObject("rows", users.all().stream().map(this::row).toList())
                .addObject("roles", Role.values())
                .addObject("oidc", oidc.areOffered());
    }

    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping
    ResponseEntity<Void> addUser(
            @RequestParam String username,
            @RequestParam Role role,
            @RequestParam String password,
            HttpServletResponse response) {
        return Flash.redirect(
                PATH, "Added " + users.add(username, role, new Secret(password)).username() + ".", response);
    }

    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/{username}")
    ModelAndView showUser(@PathVariable String username) {
        User user = users.get(username);
        return new ModelAndView("account/user")
                .addObject("user", user)
                .addObject("roles", Role.values())
                .addObject("tokens", tokens.of(user.username()));
    }

    @Audited("Change user")
    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{username}/role")
    ResponseEntity<Void> changeRole(
            @PathVariable String username,
            @RequestParam Role role,
            @AuthenticationPrincipal Caller caller,
            HttpServletResponse response) {
        User user = users.change(username, role, Secret.NONE);
        boolean steppedDown = user.username().equals(caller.username()) && role != Role.SUPER_ADMIN;
        return Flash.redirect(
                steppedDown ? "/ui" : PATH, user.username() + " is now a " + role.label() + ".", response);
    }

    @Audited("Change user")
    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{username}/password")
    ResponseEntity<Void> setPassword(
            @PathVariable String username, @RequestParam String password, HttpServletResponse response) {
        if (password.isEmpty()) {
            throw Refusal.invalid("The password is missing.", "Type the new one.");
        }
        return Flash.redirect(
                PATH, users.change(username, null, new Secret(password)).username() + " has a new password.", response);
    }

    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{username}/delete")
    ResponseEntity<Void> deleteUser(@PathVariable String username, HttpServletResponse response) {
        users.remove(username);
        return Flash.redirect(PATH, "Deleted " + username + ".", response);
    }

    @Audited("Revoke API token")
    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{username}/tokens/{tokenId}/revoke")
    String revokeToken(@PathVariable String username, @PathVariable String tokenId, HttpServletResponse response) {
        String owner = users.get(username).username();
        Flash.success(response, "Revoked " + tokens.revoke(owner, tokenId).name() + ".");
        return "redirect:" + PATH + "/" + owner;
    }

    private Row row(User user) {
        return new Row(
                user,
                tokens.of(user.username()).stream()
                        .filter(token -> !token.isExpired())
                        .count());
    }

    public record Row(User user, long tokens) {}
}
