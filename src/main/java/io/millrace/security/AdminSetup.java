package io.millrace.security;

import io.millrace.pipeline.Secret;
import java.util.HexFormat;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.ApplicationArguments;
import org.springframework.security.crypto.keygen.KeyGenerators;
import org.springframework.stereotype.Component;

/** Gives {@code admin} a password at the first start, and again on {@code --reset-admin-password}. */
@Component
final class AdminSetup implements InitializingBean {
    private static final Caller ADMIN = new Caller("admin", Role.SUPER_ADMIN);

    private final Accounts accounts;
    private final SecurityProperties properties;
    private final ApplicationArguments arguments;

    AdminSetup(Accounts accounts, SecurityProperties properties, ApplicationArguments arguments) {
        this.accounts = accounts;
        this.properties = properties;
        this.arguments = arguments;
    }

    @Override
    public void afterPropertiesSet() {
        if (accounts.find(ADMIN.username()).isPresent() && !arguments.containsOption("reset-admin-password")) {
            return;
        }
        if (!properties.adminPassword().isEmpty()) {
            accounts.setPassword(ADMIN, new Secret(properties.adminPassword()));
            return;
        }
        String password =
                HexFormat.of().formatHex(KeyGenerators.secureRandom(12).generateKey());
        accounts.setPassword(ADMIN, new Secret(password));
        // Not through the logger, which may write to a file or to another machine.
        System.out.printf(
                "%nLog in as admin with this password: %s%n"
                        + "It is shown only now. If you lose it, start with --reset-admin-password.%n%n",
                password);
    }
}
