package io.millrace.security;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AccountStore.Account;
import io.millrace.security.Actor.Channel;
import io.millrace.security.Audit.Outcome;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.stereotype.Service;

/** Checks passwords for logins and password changes, and throttles wrong ones. */
@Service
public final class LoginService {
    private final AccountStore accounts;
    private final BearerTokens tokens;
    private final BrowserLogins browsers;
    private final Audit audit;
    private final LoginThrottle throttle = new LoginThrottle();
    private final LoadingCache<String, Object> addressLocks =
            Caffeine.newBuilder().weakValues().build(address -> new Object());

    LoginService(AccountStore accounts, BearerTokens tokens, BrowserLogins browsers, Audit audit) {
        this.audit = audit;
        this.accounts = accounts;
        this.tokens = tokens;
        this.browsers = browsers;
    }

    /** Returns a bearer token. */
    public String logIn(String username, Secret password, String address) {
        if (username.isEmpty() || password.isEmpty()) {
            throw Refusal.invalid(
                    "'" + (username.isEmpty() ? "username" : "password") + "' is missing.",
                    "Send {\"username\": \"admin\", \"password\": \"...\"}.");
        }
        return tokens.issue(authenticate(username, password, address, Channel.REST), Instant.now());
    }

    /** Gives the browser a cookie. */
    public void logIn(String username, Secret password, HttpServletRequest request, HttpServletResponse response) {
        browsers.begin(authenticate(username, password, request.getRemoteAddr(), Channel.UI), request, response);
    }

    /** Ends the browser's login in the store, so that a copy of its cookie is void too. */
    public void logOut(HttpServletRequest request, HttpServletResponse response) {
        browsers.end(request, response);
        Caller.current()
                .ifPresent(caller -> audit.recordAccess(caller.username(), Channel.UI, "Log out", Outcome.DONE));
    }

    /** Ends all of the user's logins and tokens. Returns false if the old password is wrong. */
    public boolean changePassword(Caller user, Secret oldPassword, Secret newPassword, String address) {
        UserService.checkPassword("'newPassword'", newPassword);
        if (verify(AccountStore.normalize(user.username()), oldPassword, address)
                .isEmpty()) {
            return false;
        }
        accounts.setPassword(user.username(), newPassword);
        return true;
    }

    private Account authenticate(String username, Secret password, String address, Channel channel) {
        Optional<Account> account = verify(AccountStore.normalize(username), password, address);
        // An unknown name is not recorded, since it may be a password that was typed into the wrong field.
        String name =
                account.or(() -> accounts.find(username)).map(Account::username).orElse("(unknown name)");
        audit.recordAccess(name, channel, "Log in", account.isPresent() ? Outcome.DONE : Outcome.REFUSED);
        return account.orElseThrow(() -> new BadCredentialsException("Wrong username or password"));
    }

    private Optional<Account> verify(String username, Secret password, String address) {
        // An address tries one password at a time, or parallel guesses would all pass before the first was counted.
        synchronized (addressLocks.get(address)) {
            Duration wait = throttle.waitFor(username, address, Instant.now());
            if (!wait.isZero()) {
                throw new TooManyLoginsException(wait);
            }
            Optional<Account> account = accounts.verify(username, password);
            if (account.isPresent()) {
                throttle.succeeded(username, address);
            } else {
                throttle.failed(username, address, Instant.now());
            }
            return account;
        }
    }
}
