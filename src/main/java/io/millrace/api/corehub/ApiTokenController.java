package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.millrace.model.problem.Refusal;
import io.millrace.security.ApiTokens;
import io.millrace.security.ApiTokens.ApiToken;
import io.millrace.security.ApiTokens.Issued;
import io.millrace.security.ApiTokens.Scope;
import io.millrace.security.Audited;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.security.Role;
import io.millrace.security.UserService;
import io.millrace.service.spec.InputFields;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Users")
@RestController
class ApiTokenController {
    private final ApiTokens tokens;
    private final UserService users;

    ApiTokenController(ApiTokens tokens, UserService users) {
        this.tokens = tokens;
        this.users = users;
    }

    @Operation(summary = "List your API tokens")
    @RequiresPermission(Permission.OWN_ACCOUNT)
    @GetMapping("/api-tokens")
    List<ApiToken> listApiTokens(@AuthenticationPrincipal Caller caller) {
        return tokens.of(caller.username());
    }

    @Operation(summary = "Make an API token, which only this answer shows")
    @RequiresPermission(Permission.OWN_ACCOUNT)
    @Audited("Create API token")
    @PostMapping("/api-tokens")
    NewApiToken createApiToken(@RequestBody ApiTokenRequest request, @AuthenticationPrincipal Caller caller) {
        // A misspelt expiry must not give a token that lives longer.
        InputFields.refuseUnknown(
                request.others().keySet(), "An API token", InputFields.namesOf(ApiTokenRequest.class));
        Issued issued = tokens.create(
                caller, request.name(), Objects.requireNonNullElse(request.scope(), Scope.READ), request.expiry());
        ApiToken token = issued.token();
        return new NewApiToken(
                token.id(),
                token.name(),
                token.scope(),
                token.expiresAt(),
                issued.secret().reveal());
    }

    @Operation(summary = "Revoke one of your API tokens")
    @RequiresPermission(Permission.OWN_ACCOUNT)
    @Audited("Revoke API token")
    @DeleteMapping("/api-tokens/{tokenId}")
    ApiToken revokeApiToken(@PathVariable String tokenId, @AuthenticationPrincipal Caller caller) {
        return tokens.revoke(caller.username(), tokenId);
    }

    @Operation(summary = "Show what the token of this request may do")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/api-tokens/current-scope")
    CurrentScope showScope(@AuthenticationPrincipal Caller caller) {
        return caller.may(Permission.MANAGE)
                ? new CurrentScope(caller.role(), Scope.WRITE, List.of("gluesync.api", "gluesync.mcp"))
                : new CurrentScope(caller.role(), Scope.READ, List.of("gluesync.api_read", "gluesync.mcp_read"));
    }

    @Operation(summary = "List an account's API tokens")
    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/users/{username}/api-tokens")
    List<ApiToken> listApiTokensOfUser(@PathVariable String username) {
        return tokens.of(users.get(username).username());
    }

    @Operation(summary = "Revoke an account's API token")
    @RequiresPermission(Permission.ADMINISTER)
    @Audited("Revoke API token")
    @DeleteMapping("/users/{username}/api-tokens/{tokenId}")
    ApiToken revokeApiTokenOfUser(@PathVariable String username, @PathVariable String tokenId) {
        return tokens.revoke(users.get(username).username(), tokenId);
    }

    record ApiTokenRequest(
            String name,
            @Nullable Scope scope,
            @Nullable Integer expiresInDays,
            @Nullable Instant expiresAt,
            @JsonAnySetter @Schema(hidden = true) Map<String, Object> others) {
        Instant expiry() {
            if (expiresAt != null && expiresInDays != null) {
                throw Refusal.invalid("The body has both 'expiresInDays' and 'expiresAt'.", "Leave one out.");
            }
            return expiresAt != null
                    ? expiresAt
                    : Instant.now()
                            .plus(Duration.ofDays(Objects.requireNonNullElse(expiresInDays, ApiTokens.USUAL_DAYS)));
        }
    }

    record NewApiToken(String id, String name, Scope scope, Instant expiresAt, String apiToken) {}

    /** @param scopes the role and the scope as Core Hub names them */
    record CurrentScope(Role role, Scope scope, List<String> scopes) {}
}
