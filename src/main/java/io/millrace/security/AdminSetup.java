package io.millrace.security;

import io.millrace.model.pipeline.Secret;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.ApplicationArguments;
import org.springframework.stereotype.Component;

/** Gives {@code admin} a password at the first start, and again on {@code --reset-admin-password}. */
@Component
final class AdminSetup implements InitializingBean {
    private static final String ADMIN = "admin";

    private final AccountStore accounts;
    private final SecurityProperties properties;
    private final ApplicationArguments arguments;
    private final Audit audit;

    AdminSetup(AccountStore accounts, SecurityProperties properties, ApplicationArguments arguments, Audit audit) {
        this.audit = audit;
        this.accounts = accounts;
        this.properties = properties;
        this.arguments = arguments;
    }

    @Override
    public void afterPropertiesSet() {
        boolean reset = arguments.containsOption("reset-admin-password");
        if (!reset && !accounts.all().isEmpty()) {
            return;
        }
        boolean given = !properties.adminPassword().isEmpty();
        Secret password = new Secret(given ? properties.adminPassword() : RandomToken.ofBytes(12));
        if (!accounts.add(ADMIN, Role.SUPER_ADMIN, password)) {
            if (!reset) {
                // Another replica has just created the account.
                return;
            }
            String name = accounts.find(ADMIN).orElseThrow().username();
            accounts.setRole(name, Role.SUPER_ADMIN);
            accounts.setPassword(name, password);
        }
        if (reset) {
            audit.record(
                    Actor.system("--reset-admin-password"),
                    "Change user",
                    "",
                    "username: " + ADMIN,
                    Audit.Outcome.DONE);
        }
        if (!given) {
            show(password.reveal());
        }
    }

    private static void show(String password) {
        // The password bypasses the logger, which may write to a file or to another machine.
        System.out.printf(
                "%nLog in as admin with this password: %s%n"
                        + "It is shown only now. If you lose it, start with --reset-admin-password.%n%n",
                password);
    }
}
