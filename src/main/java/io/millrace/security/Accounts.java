package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.pipeline.Refusal;
import io.millrace.pipeline.Secret;
import java.util.Optional;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.crypto.factory.PasswordEncoderFactories;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** The users table. */
@Component
final class Accounts {
    /** bcrypt reads no further. */
    private static final int LONGEST_PASSWORD_BYTES = 72;

    private final JdbcClient jdbc;
    private final PasswordEncoder encoder = PasswordEncoderFactories.createDelegatingPasswordEncoder();
    private final SingletonSupplier<String> hashOfNobody =
            SingletonSupplier.of(() -> encoder.encode(UUID.randomUUID().toString()));

    Accounts(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    Optional<Account> find(String username) {
        return jdbc.sql("SELECT * FROM users WHERE username = ?")
                .param(username)
                .query((row, index) -> new Account(
                        new Caller(username, Role.valueOf(row.getString("role"))),
                        row.getString("password_hash"),
                        row.getString("token_stamp")))
                .optional();
    }

    /** Takes as long for an unknown name as for a wrong password. */
    Optional<Account> verify(String username, Secret password) {
        Optional<Account> account = find(username);
        String hash = account.map(Account::passwordHash).orElseGet(hashOfNobody::obtain);
        return fits(password) && encoder.matches(password.reveal(), hash) ? account : Optional.empty();
    }

    /** Creates the account if need be, and voids its tokens. */
    void setPassword(Caller user, Secret password) {
        if (!fits(password)) {
            throw Refusal.invalid(
                    "The password is longer than " + LONGEST_PASSWORD_BYTES + " bytes.", "Choose a shorter one.");
        }
        jdbc.sql("""
                INSERT INTO users (username, role, password_hash, token_stamp) VALUES (?, ?, ?, ?)
                ON CONFLICT (username)
                DO UPDATE SET password_hash = excluded.password_hash, token_stamp = excluded.token_stamp""")
                .params(user.username(), user.role().name())
                .param(encoder.encode(password.reveal()))
                .param(UUID.randomUUID().toString())
                .update();
    }

    private static boolean fits(Secret password) {
        return password.reveal().getBytes(UTF_8).length <= LONGEST_PASSWORD_BYTES;
    }

    record Account(Caller user, String passwordHash, String tokenStamp) {}
}
