package io.millrace.security;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AccountStore.Account;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.support.TransactionTemplate;

@Service
public final class UserService {
    private static final int SHORTEST_PASSWORD = 8;

    private final AccountStore accounts;
    private final TransactionTemplate transactions;

    UserService(AccountStore accounts, TransactionTemplate transactions) {
        this.accounts = accounts;
        this.transactions = transactions;
    }

    public List<User> all() {
        return accounts.all().stream().map(User::of).toList();
    }

    public User get(String username) {
        return accounts.find(username)
                .map(User::of)
                .orElseThrow(() -> Refusal.notFound(
                        "There is no user " + Refusal.quote(username) + ".",
                        Refusal.suggest(
                                username, all().stream().map(User::username).toList())));
    }

    public User add(String username, Role role, Secret password) {
        String name = username.strip();
        if (!AccountStore.NAME.matcher(name).matches()) {
            throw Refusal.invalid(
                    name.isEmpty() ? "'username' is missing." : Refusal.quote(name) + " cannot be a username.",
                    "Use up to 64 of A-Z, a-z, 0-9 and . _ @ + -, beginning with a letter or a digit.");
        }
        AuditNote.about("username: " + name);
        AuditNote.about("role: " + role);
        checkPassword("'password'", password);
        if (!accounts.add(name, role, password)) {
            throw Refusal.conflict(
                    "There is a user " + Refusal.quote(name) + " already.",
                    "Choose a name that differs in more than letter case.");
        }
        return new User(name, role);
    }

    /** A null role or an empty password stays as it is. */
    public User change(String username, @Nullable Role role, Secret password) {
        String name = get(username).username();
        if (!password.isEmpty()) {
            checkPassword("'password'", password);
        }
        if (role != null) {
            AuditNote.about("role: " + role);
            keepingASuperAdmin(name, () -> accounts.setRole(name, role));
        }
        if (!password.isEmpty()) {
            AuditNote.about("new password");
            accounts.setPassword(name, password);
        }
        return get(name);
    }

    public void remove(String username) {
        String name = get(username).username();
        keepingASuperAdmin(name, () -> accounts.remove(name));
    }

    static void checkPassword(String field, Secret password) {
        if (password.reveal().equals(Secret.HIDDEN)) {
            throw Refusal.invalid(field + " is the mask of a secret.", "Give the password itself.");
        }
        if (password.reveal().length() < SHORTEST_PASSWORD) {
            throw Refusal.invalid(
                    field + " is missing or too short.", "Give at least " + SHORTEST_PASSWORD + " characters.");
        }
        AccountStore.requireFitsBcrypt(password);
    }

    private void keepingASuperAdmin(String username, Runnable change) {
        transactions.executeWithoutResult(transaction -> {
            accounts.lockRoles();
            change.run();
            if (accounts.all().stream().noneMatch(account -> account.role() == Role.SUPER_ADMIN)) {
                throw Refusal.conflict(
                        Refusal.quote(username) + " is the last Super admin.",
                        "Make another local account a Super admin first.");
            }
        });
    }

    public record User(String username, Role role) {
        private static User of(Account account) {
            return new User(account.username(), account.role());
        }
    }
}
