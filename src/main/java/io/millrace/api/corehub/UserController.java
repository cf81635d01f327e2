package io.millrace.api.corehub;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.security.Role;
import io.millrace.security.UserService;
import io.millrace.security.UserService.User;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Users")
@RestController
@RequestMapping("/users")
class UserController {
    private final UserService users;

    UserController(UserService users) {
        this.users = users;
    }

    @Operation(summary = "List the local accounts")
    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping
    List<User> listUsers() {
        return users.all();
    }

    @Operation(summary = "Show a local account")
    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/{username}")
    User showUser(@PathVariable String username) {
        return users.get(username);
    }

    @Operation(summary = "Add a local account")
    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping
    User addUser(@RequestBody UserRequest user) {
        if (user.role() == null) {
            throw Refusal.invalid("'role' is missing.", "Give one of " + List.of(Role.values()) + ".");
        }
        return users.add(user.username(), user.role(), user.password());
    }

    @Operation(summary = "Change an account's role, or its password, which voids its logins and tokens")
    @RequiresPermission(Permission.ADMINISTER)
    @PutMapping("/{username}")
    User changeUser(@RequestBody UserRequest user, @PathVariable String username) {
        if (!user.username().isEmpty() && !user.username().equalsIgnoreCase(username)) {
            throw Refusal.invalid("An account cannot be renamed.", "Add a new one, and delete this one.");
        }
        if (user.role() == null && user.password().isEmpty()) {
            throw Refusal.invalid("The body has neither 'role' nor 'password'.", "Give the one that is to change.");
        }
        return users.change(username, user.role(), user.password());
    }

    @Operation(summary = "Delete an account with its logins and tokens")
    @RequiresPermission(Permission.ADMINISTER)
    @DeleteMapping("/{username}")
    Map<String, String> deleteUser(@PathVariable String username) {
        users.remove(username);
        return Map.of();
    }

    record UserRequest(
            String username, Secret password, @Nullable Role role) {}
}
