package io.millrace.service.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.ProblemException;
import io.millrace.service.credentials.CredentialsRules;
import io.millrace.service.document.text.Location;
import io.millrace.service.document.text.ValueOrReference;
import io.millrace.store.Vault;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.security.crypto.encrypt.BytesEncryptor;
import org.springframework.stereotype.Component;

/**
 * Encrypts the secrets of an export, for any service with the same storage key. Each is bound to its field and its
 * server, so that whoever holds an export cannot have the password shown, or sent to a server of their own.
 */
@Component
final class DocumentSecrets {
    private static final Pattern FORM = Pattern.compile("([0-9a-f]{16,128})\\.([A-Za-z0-9+/=]+)");

    private final Vault vault;
    /** The encryptors are cached by salt, because deriving a key is slow on purpose. */
    private final LoadingCache<String, BytesEncryptor> encryptors;

    DocumentSecrets(Vault vault) {
        this.vault = vault;
        encryptors = Caffeine.newBuilder().maximumSize(16).build(vault::encryptorFor);
    }

    static String purpose(String field, AgentKind kind, Credentials credentials) {
        return Digests.of(field, CredentialsRules.place(kind, credentials).toString());
    }

    static boolean serves(String purpose, String field, AgentKind kind, Credentials credentials) {
        return CredentialsRules.acceptedPlaces(kind, credentials).stream()
                .anyMatch(place -> purpose.equals(Digests.of(field, place.toString())));
    }

    ValueOrReference encrypt(String purpose, Secret secret) {
        byte[] sealed = encryptors.get(vault.salt()).encrypt((purpose + " " + secret.reveal()).getBytes(UTF_8));
        return new ValueOrReference(
                ValueOrReference.Origin.ENCRYPTED,
                new Secret(vault.salt() + "." + Base64.getEncoder().encodeToString(sealed)));
    }

    Opened decrypt(ValueOrReference given, Location location) {
        Matcher parts = FORM.matcher(given.text().reveal().strip());
        try {
            String[] plain = parts.matches()
                    ? new String(
                                    encryptors
                                            .get(parts.group(1))
                                            .decrypt(Base64.getDecoder().decode(parts.group(2))),
                                    UTF_8)
                            .split(" ", 2)
                    : new String[0];
            if (plain.length == 2) {
                return new Opened(plain[0], new Secret(plain[1]));
            }
        } catch (IllegalStateException | IllegalArgumentException | IndexOutOfBoundsException otherKey) {
            throw undecipherable(location);
        }
        throw undecipherable(location);
    }

    private static ProblemException undecipherable(Location location) {
        return location.invalid(
                "It is damaged, or was encrypted under another storage key.",
                "Start this service with the MILLRACE_STORAGE_KEY of the one that exported it, or give the secret itself.");
    }

    record Opened(String purpose, Secret secret) {}
}
