package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.crypto.factory.PasswordEncoderFactories;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Stores the local accounts in the table {@code users}. It finds a name in any letter case. */
@Component
final class AccountStore {
    static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._@+-]{0,63}");
    /** bcrypt ignores the rest of a longer password. */
    private static final int LONGEST_PASSWORD_BYTES = 72;

    private final JdbcClient jdbc;
    private final PasswordEncoder encoder = PasswordEncoderFactories.createDelegatingPasswordEncoder();
    private final SingletonSupplier<String> dummyHash =
            SingletonSupplier.of(() -> encoder.encode(UUID.randomUUID().toString()));

    AccountStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    static String normalize(String username) {
        return username.strip().toLowerCase(Locale.ROOT);
    }

    List<Account> all() {
        return jdbc.sql("SELECT * FROM users ORDER BY lower(username)")
                .query(AccountStore::read)
                .list();
    }

    Optional<Account> find(String username) {
        return NAME.matcher(username.strip()).matches()
                ? jdbc.sql("SELECT * FROM users WHERE lower(username) = ?")
                        .param(normalize(username))
                        .query(AccountStore::read)
                        .optional()
                : Optional.empty();
    }

    /** Finds the account only if its password has not changed since a token got this stamp. */
    Optional<Account> find(String username, String tokenStamp) {
        return find(username).filter(account -> account.tokenStamp().equals(tokenStamp));
    }

    /** Checks a password. An unknown name takes as long as a wrong password, so timing reveals no names. */
    Optional<Account> verify(String username, Secret password) {
        Optional<Account> account = find(username);
        String hash = account.map(Account::passwordHash).orElseGet(dummyHash::obtain);
        return fitsBcrypt(password) && encoder.matches(password.reveal(), hash) ? account : Optional.empty();
    }

    /** Returns false if the name is taken. */
    boolean add(String username, Role role, Secret password) {
        return jdbc.sql("""
                        INSERT INTO users (username, role, password_hash, token_stamp) VALUES (?, ?, ?, ?)
                        ON CONFLICT DO NOTHING""")
                        .params(
                                username,
                                role.name(),
                                hash(password),
                                UUID.randomUUID().toString())
                        .update()
                > 0;
    }

    /** Sets a new token stamp too, which ends all of the account's logins and tokens. */
    void setPassword(String username, Secret password) {
        jdbc.sql("UPDATE users SET password_hash = ?, token_stamp = ? WHERE username = ?")
                .params(hash(password), UUID.randomUUID().toString(), username)
                .update();
    }

    void setRole(String username, Role role) {
        jdbc.sql("UPDATE users SET role = ? WHERE username = ?")
                .params(role.name(), username)
                .update();
    }

    void remove(String username) {
        jdbc.sql("DELETE FROM users WHERE username = ?").param(username).update();
    }

    /** Locks a row until the transaction ends, so that changes of roles run one at a time across all replicas. */
    void lockRoles() {
        jdbc.sql("UPDATE installation SET content = '' WHERE name = 'roles-lock'")
                .update();
    }

    static void requireFitsBcrypt(Secret password) {
        if (!fitsBcrypt(password)) {
            throw Refusal.invalid(
                    "The password is longer than " + LONGEST_PASSWORD_BYTES + " bytes.", "Choose a shorter one.");
        }
    }

    private String hash(Secret password) {
        requireFitsBcrypt(password);
        return encoder.encode(password.reveal());
    }

    private static boolean fitsBcrypt(Secret password) {
        return password.reveal().getBytes(UTF_8).length <= LONGEST_PASSWORD_BYTES;
    }

    private static Account read(ResultSet row, int index) throws SQLException {
        return new Account(
                row.getString("username"),
                Role.valueOf(row.getString("role")),
                row.getString("password_hash"),
                row.getString("token_stamp"));
    }

    record Account(String username, Role role, String passwordHash, String tokenStamp) {
        Caller loggedIn() {
            return new Caller(username, role, Caller.Proof.PASSWORD);
        }
    }
}
